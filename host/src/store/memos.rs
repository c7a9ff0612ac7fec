//! What was slow to make, by the identity of all that went into it.

use anyhow::Result;
use metewand_protocol::Digest;
use rusqlite::OptionalExtension;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Json, Store};

impl Store {
    pub fn recall<T: DeserializeOwned>(&self, key: Digest) -> Result<Option<T>> {
        let select = "SELECT record FROM memos WHERE key = ?";
        let memo = self
            .connection()
            .prepare_cached(select)?
            .query_row([key.as_bytes()], |row| row.get(0))
            .optional()?;
        Ok(memo.map(|Json(memo)| memo))
    }

    pub fn remember(&self, key: Digest, memo: &impl Serialize) -> Result<()> {
        self.writing()?
            .prepare_cached("INSERT OR REPLACE INTO memos VALUES (?, ?)")?
            .execute((key.as_bytes(), Json(memo)))?;
        Ok(())
    }
}
