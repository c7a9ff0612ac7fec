//! What a run has made or learnt that later ones need, by the identity of all that went into it.

use anyhow::Result;
use metewand_protocol::Digest;
use rusqlite::OptionalExtension;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Json, Store};

#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Memo {
    Build,
    Dataset,
    /// The run that last made a dataset, with those of its shards that have used it since.
    DatasetUsers,
    #[strum(serialize = "libraries")]
    SeenFiles,
    /// The scratch folders of runs that may have been killed.
    Scratch,
}

impl Store {
    pub fn recall<T: DeserializeOwned>(&self, kind: Memo, key: Digest) -> Result<Option<T>> {
        let select = "SELECT record FROM memos WHERE kind = ? AND key = ?";
        let memo = self
            .connection()
            .prepare_cached(select)?
            .query_row((<&str>::from(kind), key.as_bytes()), |row| row.get(0))
            .optional()?;
        Ok(memo.map(|Json(memo)| memo))
    }

    pub fn remember(&self, kind: Memo, key: Digest, memo: &impl Serialize) -> Result<()> {
        self.write(
            "INSERT OR REPLACE INTO memos VALUES (?, ?, ?)",
            (<&str>::from(kind), key.as_bytes(), Json(memo)),
        )
    }
}
