//! Keeps the page small, however large the benchmark.

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::page;

/// The bytes of the page that one part of it may take.
pub struct Budget(pub usize);

// With the libraries' 0.6 MB, these come to less than 5 MB.
pub const GROUPS: Budget = Budget(1_800_000);
pub const CURVES: Budget = Budget(1_300_000);
pub const PROFILES: Budget = Budget(300_000);
pub const FAILURES: Budget = Budget(500_000);
pub const WORKERS: Budget = Budget(300_000);
pub const RUNS: Budget = Budget(50_000);
pub const DATASETS: Budget = Budget(30_000);

impl Budget {
    /// The leading items that fit. The rest are never computed.
    pub fn take<T: Serialize>(
        mut self,
        items: impl IntoIterator<Item = Result<T>>,
    ) -> Result<Vec<Value>> {
        let mut taken = Vec::new();
        for item in items {
            let item = serde_json::to_value(item?)?;
            let Some(rest) = self.0.checked_sub(page::embedded(&item).len() + 1) else { break };
            self.0 = rest;
            taken.push(item);
        }
        Ok(taken)
    }
}

/// A sentence for the reader, unless all of these `things` are in the page.
pub fn left_out(shown: usize, all: usize, things: &str, remedy: &str) -> Option<String> {
    (shown < all).then(|| {
        format!("To stay small, this report has the first {shown} of {all} {things}. {remedy}")
    })
}

/// The beginning and the end of a text of more than `most` bytes.
pub fn abridged(text: &str, most: usize) -> String {
    if text.len() <= most {
        return text.to_owned();
    }
    let (head, tail) =
        (text.floor_char_boundary(most / 2), text.ceil_char_boundary(text.len() - most / 2));
    format!("{}\n[{} bytes left out]\n{}", &text[..head], tail - head, &text[tail..])
}
