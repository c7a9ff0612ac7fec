//! Puts the members of a written object into canonical order.

use std::borrow::Cow;
use std::cmp::Ordering;

use serde::ser::Error as _;

use super::JsonError;

/// Where one `"key":value` lies in the output.
pub(super) struct Member {
    pub(super) start: usize,
    pub(super) colon: usize,
    pub(super) end: usize,
}

impl Member {
    fn key<'a>(&self, out: &'a [u8]) -> Result<Cow<'a, str>, JsonError> {
        let quoted = &out[self.start..self.colon];
        if quoted.contains(&b'\\') {
            serde_json::from_slice(quoted).map_err(JsonError::custom)
        } else {
            let bare = str::from_utf8(&quoted[1..quoted.len() - 1]);
            bare.map(Cow::Borrowed).map_err(JsonError::custom)
        }
    }
}

/// Sorts `members`, which end `out`, and refuses a repeated key.
pub(super) fn sort(members: &[Member], out: &mut Vec<u8>) -> Result<(), JsonError> {
    let [first, _, ..] = members else {
        return Ok(());
    };
    let mut keyed = Vec::with_capacity(members.len());
    for member in members {
        keyed.push((member.key(out)?, member));
    }
    if keyed.is_sorted_by(|a, b| order(&a.0, &b.0).is_lt()) {
        return Ok(());
    }
    keyed.sort_unstable_by(|a, b| order(&a.0, &b.0));
    if let Some(pair) = keyed.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        return Err(JsonError::DuplicateKey(pair[0].0.to_string()));
    }
    let mut sorted = Vec::with_capacity(out.len() - first.start);
    for (_, member) in keyed {
        if !sorted.is_empty() {
            sorted.push(b',');
        }
        sorted.extend_from_slice(&out[member.start..member.end]);
    }
    out.truncate(first.start);
    out.extend_from_slice(&sorted);
    Ok(())
}

/// RFC 8785 compares UTF-16 code units, which puts U+10000 before U+E000.
fn order(a: &str, b: &str) -> Ordering {
    a.encode_utf16().cmp(b.encode_utf16())
}
