//! From calls to independent draws. A process's hash seed and memory layout shift all its calls
//! alike, so each process gives one draw of each kind of call.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use indexmap::IndexMap;

use super::statistics::{Contrast, Estimate, Pair, Test, median, sort};
use crate::record::{Call, kinds_differ};

/// Where an attempt was made.
#[derive(Clone, Copy)]
pub struct Source {
    pub seed: u32,
    pub process: u64,
    /// Stands for its run's `run_group`.
    pub group: u64,
    pub call: Option<Call>,
}

/// The fields of a row that tell its [`Source`].
pub struct SourceFields<'a> {
    pub run_id: &'a str,
    pub run_group: Option<&'a str>,
    pub attempt_id: &'a str,
    pub seed_index: u32,
    pub process: Option<u64>,
    pub call: Option<Call>,
}

impl From<SourceFields<'_>> for Source {
    fn from(row: SourceFields) -> Self {
        // A run without a group did not record its processes, and may have had just one.
        let lone_attempt =
            (row.process.is_none() && row.run_group.is_some()).then_some(row.attempt_id);
        Self {
            seed: row.seed_index,
            process: hash((row.run_id, row.process, lone_attempt)),
            group: hash(row.run_group.unwrap_or(row.run_id)),
            call: row.call,
        }
    }
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// One quantity of one configuration, by seed and process.
#[derive(Clone, Default)]
pub struct Calls(IndexMap<(u32, u64), Process>);

#[derive(Clone)]
struct Process {
    group: u64,
    first: Option<f64>,
    later: Vec<f64>,
}

impl Calls {
    /// `later` is the value of the further calls beside a first one.
    pub fn add(&mut self, source: Source, value: f64, later: Option<f64>) {
        let new = Process { group: source.group, first: None, later: Vec::new() };
        let process = self.0.entry((source.seed, source.process)).or_insert(new);
        match source.call {
            Some(Call::First) => process.first = Some(value),
            _ => process.later.push(value),
        }
        process.later.extend(later);
    }

    pub fn into_draws(self) -> Draws {
        let processes = self.0.into_iter().map(|(key, mut process)| {
            let later = (!process.later.is_empty()).then(|| median(sort(&mut process.later)));
            (key, process.group, process.first, later)
        });
        let processes: Vec<_> = processes.collect();
        let values = || processes.iter().map(|&(.., first, later)| (first, later));
        let mut both: Vec<_> = values().filter_map(|(first, later)| first.zip(later)).collect();
        both.retain(|(first, later)| first.is_finite() && later.is_finite());
        both.sort_by(|one, other| (one.0 / one.1).total_cmp(&(other.0 / other.1)));
        let middle = both.get(both.len() / 2);
        let differ = middle.is_some_and(|&(first, later)| kinds_differ(first, later));
        // Later calls that most processes lack cannot speak for them, nor be mixed with unlike ones.
        let lacking =
            values().filter(|(first, later)| later.is_none() && first.is_some_and(f64::is_finite));
        let are_rare = lacking.count() > both.len();
        let mut draws = Draws {
            seeds: BTreeMap::new(),
            processes: 0,
            has_both_kinds: middle.is_some(),
            kinds_differ: differ && !are_rare,
            first_call_surplus: middle
                .filter(|_| are_rare)
                .map_or(1.0, |(first, later)| (first / later).max(1.0)),
            seeds_share_a_process: false,
        };
        let mut seed_by_process = HashMap::new();
        for ((seed, process), group, first, later) in processes {
            draws.seeds_share_a_process |= seed_by_process.insert(process, seed).is_some();
            let later = later.filter(|_| !are_rare || first.is_none());
            let stand_in = first.filter(|first| !draws.kinds_differ || first.is_infinite());
            let seed = draws.seeds.entry(seed).or_default();
            seed.typical.extend(later.or(stand_in).map(|value| Draw { value, group }));
            seed.first.extend(first.map(|value| Draw { value, group }));
        }
        draws.processes = seed_by_process.len();
        for draws in draws.seeds.values_mut().flat_map(|it| [&mut it.typical, &mut it.first]) {
            draws.sort_by(|one, other| one.value.total_cmp(&other.value));
        }
        draws
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Later calls. First calls stand in for them if the kinds are alike, or most processes have no others.
    Typical,
    First,
}

#[derive(Default)]
pub struct Draws {
    seeds: BTreeMap<u32, SeedDraws>,
    pub processes: usize,
    /// Whether some process has made calls of both kinds, and whether they differ.
    pub has_both_kinds: bool,
    pub kinds_differ: bool,
    /// Where first calls stand in for later ones, the factor by which they were seen to be slower.
    pub first_call_surplus: f64,
    /// Then the seeds are no independent draws either.
    pub seeds_share_a_process: bool,
}

/// Both in rising order.
#[derive(Default)]
struct SeedDraws {
    typical: Vec<Draw>,
    first: Vec<Draw>,
}

#[derive(Clone, Copy)]
struct Draw {
    value: f64,
    group: u64,
}

impl SeedDraws {
    fn of(&self, kind: Kind) -> &[Draw] {
        if kind == Kind::First { &self.first } else { &self.typical }
    }
}

impl Draws {
    /// Those of each seed.
    pub fn values(&self, kind: Kind) -> Vec<Vec<f64>> {
        self.seeds.values().map(|seed| seed.of(kind).iter().map(|it| it.value).collect()).collect()
    }

    pub fn has_first_calls(&self) -> bool {
        self.seeds.values().any(|seed| !seed.first.is_empty())
    }

    pub fn estimate(&self, kind: Kind) -> Option<Estimate> {
        let estimate = Estimate::of_cost(self.values(kind).iter().map(Vec::as_slice))?;
        let interval = estimate.interval.filter(|_| !self.seeds_share_a_process);
        Some(Estimate { interval, ..estimate })
    }

    /// Its draws of one kind, beside those of `other` of a kind. If some were made in the same
    /// run, the others are left out, as the machine may have drifted between runs.
    pub fn beside(&self, kind: Kind, other: &Self, other_kind: Kind) -> Pairing {
        let mut pairing = Pairing {
            seeds: Vec::new(),
            is_from_different_runs: false,
            is_independent: !self.seeds_share_a_process && !other.seeds_share_a_process,
        };
        for (&index, seed) in &self.seeds {
            let Some(theirs) = other.seeds.get(&index) else { continue };
            let sides = [seed.of(kind), theirs.of(other_kind)];
            let [ours, theirs] = sides.map(|draws| {
                std::collections::BTreeSet::from_iter(draws.iter().map(|it| it.group))
            });
            let shared = &ours & &theirs;
            let is_used = |draw: &&Draw| shared.is_empty() || shared.contains(&draw.group);
            if sides.iter().all(|draws| !draws.is_empty()) {
                pairing.is_from_different_runs |= shared.is_empty();
                let values =
                    sides.map(|draws| draws.iter().filter(is_used).map(|it| it.value).collect());
                pairing.seeds.push((index, values));
            }
        }
        pairing
    }
}

/// The draws of two configurations at the seeds that both have.
pub struct Pairing {
    pub seeds: Vec<(u32, [Vec<f64>; 2])>,
    /// Whether at some seed they were never interleaved.
    pub is_from_different_runs: bool,
    is_independent: bool,
}

impl Pairing {
    pub fn pairs(&self) -> Vec<Pair<'_>> {
        self.seeds.iter().map(|(_, [one, other])| (&one[..], &other[..])).collect()
    }

    pub fn ratio(&self) -> Option<Contrast> {
        let ratio = Contrast::ratio(&self.pairs())?;
        Some(Contrast { interval: ratio.interval.filter(|_| self.is_independent), ..ratio })
    }

    pub fn test_of_ratio(&self) -> Option<Test> {
        Test::of_ratio(&self.pairs()).filter(|_| self.is_independent)
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// Each value is the first and only call of a process of its own.
    pub fn single_calls(seeds: &[&[f64]]) -> Calls {
        let mut calls = Calls::default();
        for (seed, values) in (0..).zip(seeds) {
            for (at, value) in values.iter().enumerate() {
                let process = hash((seed, at));
                calls.add(
                    Source { seed, process, group: 0, call: Some(Call::First) },
                    *value,
                    None,
                );
            }
        }
        calls
    }

    fn source(seed: u32, process: u64, call: Call) -> Source {
        Source { seed, process, group: 0, call: Some(call) }
    }

    #[test]
    fn a_process_is_one_draw_of_each_kind() {
        let mut calls = Calls::default();
        calls.add(source(0, 1, Call::First), 9e6, None);
        for time in [1e6, 3e6, 2e6] {
            calls.add(source(0, 1, Call::Later), time, None);
        }
        calls.add(source(0, 2, Call::First), 8e6, Some(4e6));
        calls.add(source(0, 3, Call::First), 7e6, None);
        let draws = calls.into_draws();
        assert!(draws.kinds_differ);
        assert_eq!(draws.values(Kind::Typical), [[2e6, 4e6]]);
        assert_eq!(draws.values(Kind::First), [[7e6, 8e6, 9e6]]);
    }

    #[test]
    fn seeds_that_share_a_process_give_no_interval() {
        let mut calls = Calls::default();
        (0..9).for_each(|seed| calls.add(source(seed, 1, Call::Later), seed.into(), None));
        let (shared, apart) = (calls.into_draws(), single_calls(&[&[1.0][..]; 9]).into_draws());
        assert_eq!(shared.estimate(Kind::Typical).unwrap().interval, None);
        let ratio = |one: &Draws| one.beside(Kind::Typical, &apart, Kind::Typical).ratio().unwrap();
        assert_eq!([&shared, &apart].map(|it| ratio(it).interval.is_some()), [false, true]);
    }
}
