//! The seeds that workers receive, derived from the manifest's one `seed`.

use metewand_protocol::Digest;

/// NumPy's legacy generator and R's `set.seed` both accept every value below this.
const RANGE: u64 = 1 << 31;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Seeds {
    pub index: u32,
    pub dataset: u64,
    /// Another stream than the dataset's, or a solver's first random guess could be the truth.
    pub implementation: u64,
    pub derivation: u64,
}

impl Seeds {
    /// Depends on nothing but its arguments, so no other edit of the manifest moves a seed.
    pub fn derive(root: u64, index: u32) -> Self {
        Self {
            index,
            dataset: derive("dataset", root, index),
            derivation: derive("derive", root, index),
            implementation: derive("implementation", root, index),
        }
    }
}

/// An odd stride visits every value of the range before it repeats one, which hashing each
/// index would not promise.
fn derive(purpose: &str, root: u64, index: u32) -> u64 {
    let digest = Digest::of(format!("mw1-seed:{purpose}:{root}").as_bytes());
    let word = |at: usize| {
        digest.as_bytes()[at..at + 4].iter().fold(0, |word, &byte| word << 8 | u64::from(byte))
    };
    (word(0) + (word(4) | 1) * u64::from(index)) % RANGE
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn many_seeds_are_distinct_and_in_range() {
        let seeds: HashSet<_> = (0..200_000).map(|index| derive("dataset", 7, index)).collect();
        assert_eq!(seeds.len(), 200_000);
        assert!(seeds.iter().all(|&seed| seed < RANGE));
    }
}
