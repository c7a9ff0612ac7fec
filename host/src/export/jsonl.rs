//! JSON lines.

use std::io::Write;

use anyhow::Result;

use crate::store::Store;
use crate::terminal::printable_json;

pub fn write(store: &Store, mut to: impl Write) -> Result<()> {
    super::each_row(store, |row| {
        Ok(writeln!(to, "{}", printable_json(&serde_json::to_string(row)?))?)
    })
}
