//! JSON lines.

use std::io::Write;

use anyhow::Result;

use crate::store::Store;

pub fn write(store: &Store, mut to: impl Write) -> Result<()> {
    super::each_row(store, |row| {
        serde_json::to_writer(&mut to, row).map_err(std::io::Error::from)?;
        Ok(to.write_all(b"\n")?)
    })
}
