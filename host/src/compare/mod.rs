//! Whether a new version is worse than a base, configuration by configuration.

mod change;
mod configuration;
mod evidence;
mod file;
mod rows;
mod side;
#[cfg(test)]
mod simulation;
mod table;

use std::collections::BTreeSet;

use serde::Serialize;

pub use change::{Change, Verdict};
pub use rows::{BadInput, open_store, read};
pub use side::{Results, Side, restore_parameters};

use crate::results::statistics::Family;

#[derive(Serialize)]
pub struct Comparison {
    pub passed: bool,
    pub sentence: String,
    pub threshold: f64,
    pub notes: Vec<&'static str>,
    /// The gravest first.
    pub configurations: Vec<Change>,
}

/// A configuration in the base and in the new results. One of them may lack it.
enum Match<'a> {
    Both(&'a Side, &'a Side),
    OnlyBase(&'a Side),
    OnlyNew(&'a Side),
    /// Several variants of the baseline fit it equally well.
    Ambiguous(&'a Side),
}

impl Comparison {
    pub fn between(base: &Results, new: &Results, threshold: f64) -> Self {
        let known = base.iter().map(|(key, base)| {
            new.get(key).map_or(Match::OnlyBase(base), |new| Match::Both(base, new))
        });
        let added = new.iter().filter(|(key, _)| !base.contains_key(*key));
        let matches = known.chain(added.map(|(_, new)| Match::OnlyNew(new))).collect();
        // Two sharded runs of one plan have the same `run_group`, yet were never interleaved.
        let runs = |results: &Results| -> BTreeSet<_> {
            results.values().flat_map(|side| side.runs.clone()).collect()
        };
        Self::new(matches, threshold, runs(base).is_disjoint(&runs(new)))
    }

    /// Holds the others against one implementation, given by its name or its label in a table.
    pub fn against(results: &Results, baseline: &str, threshold: f64) -> Result<Self, BadInput> {
        let is_baseline = |side: &&Side| {
            side.configuration.implementation == baseline
                || side.configuration.implementation().to_string() == baseline
        };
        if results.is_empty() {
            let advice = "Name the output directory of a run, or export its rows again.";
            return Err(BadInput(format!("these results have no measured attempts\n{advice}")));
        }
        if !results.values().any(|side| is_baseline(&side)) {
            let names: BTreeSet<_> =
                results.keys().map(|it| format!("`{}`", it.implementation)).collect();
            let names = Vec::from_iter(names).join(", ");
            return Err(BadInput(format!(
                "these results have no implementation `{baseline}`\nChoose --baseline from {names}."
            )));
        }
        let mut tasks = indexmap::IndexMap::<_, Vec<_>>::new();
        for (key, side) in results {
            tasks.entry(key.task()).or_default().push(side);
        }
        let matches = tasks.into_values().flat_map(|sides| {
            let (bases, others): (Vec<_>, Vec<_>) = sides.into_iter().partition(is_baseline);
            held_against(&bases, &others)
        });
        Ok(Self::new(matches.collect(), threshold, false))
    }

    /// What was never measured cannot pass.
    pub fn fail_as_unfinished(&mut self, caveat: &str) {
        if self.passed {
            (self.passed, self.sentence) = (false, "Failed: not all was measured.".to_owned());
        }
        self.sentence += &format!(" {caveat}");
    }

    /// `is_apart` if the two sides have no run in common.
    fn new(matches: Vec<Match>, threshold: f64, is_apart: bool) -> Self {
        let mut changes: Vec<_> =
            matches.iter().map(|it| Change::new(it, threshold, is_apart)).collect();
        let tests = || changes.iter().flat_map(Change::tests);
        let worse = Family::new(tests().map(|test| test.worse));
        let better = Family::new(tests().map(|test| test.better));
        changes.iter_mut().for_each(|change| change.judge(&worse, &better));
        changes.sort_by_key(|change| change.verdict);
        let has_compared = changes.iter().any(|it| it.time.is_some() || it.metric.is_some());
        let counted = |is_told: fn(Verdict) -> bool| -> Vec<_> {
            changes
                .chunk_by(|a, b| a.verdict == b.verdict)
                .filter(|alike| is_told(alike[0].verdict))
                .map(|alike| match alike[0].verdict {
                    Verdict::Unproven => format!("cannot tell for {}", alike.len()),
                    verdict => format!("{} {verdict}", alike.len()),
                })
                .collect()
        };
        let (failures, doubts) = (counted(Verdict::fails), counted(Verdict::is_open));
        let (count, percent) = (changes.len(), crate::results::figures::percent(threshold));
        let all = format!("{count} configuration{}", if count == 1 { "" } else { "s" });
        let mut sentence = match failures[..] {
            [] if has_compared => {
                format!("Passed: no regression beyond {percent} was found in {all}.")
            }
            [] => "Failed: there is nothing to compare.".to_owned(),
            _ => format!("Failed: of {all}, {} (threshold {percent}).", failures.join(", ")),
        };
        if !doubts.is_empty() {
            sentence += &format!(" Left open: {}.", doubts.join(", "));
        }
        if changes.iter().any(|it| matches!(it.verdict, Verdict::Suspect | Verdict::Unproven)) {
            sentence += " For more processes, leave `repetitions` out or raise `time_budget`.";
        }
        let passed = has_compared && failures.is_empty();
        Self {
            passed,
            sentence,
            threshold,
            notes: notes(&matches, &changes),
            configurations: changes,
        }
    }
}

/// A baseline with a grid offers each of the others the variant whose parameters it shares.
fn held_against<'a>(bases: &[&'a Side], others: &[&'a Side]) -> Vec<Match<'a>> {
    let mut is_used = vec![false; bases.len()];
    let mut matches = Vec::new();
    for new in others {
        let own = &new.configuration.implementation_parameters;
        let shared = |base: &Side| {
            let parameters = base.configuration.implementation_parameters.iter();
            parameters.filter(|(name, value)| own.get(*name) == Some(value)).count()
        };
        let most = bases.iter().map(|base| shared(base)).max();
        let closest: Vec<_> =
            (0..bases.len()).filter(|&at| Some(shared(bases[at])) == most).collect();
        matches.push(match closest[..] {
            [at] => {
                is_used[at] = true;
                Match::Both(bases[at], new)
            }
            [] => Match::OnlyNew(new),
            _ if has_the_same_keys(bases[0], new) => Match::OnlyNew(new),
            _ => Match::Ambiguous(new),
        });
    }
    let unused = bases.iter().zip(is_used).filter(|(_, is_used)| !is_used);
    matches.extend(unused.map(|(base, _)| Match::OnlyBase(base)));
    matches
}

/// Then it is a further value in the baseline's grid.
fn has_the_same_keys(base: &Side, new: &Side) -> bool {
    let own = &new.configuration.implementation_parameters;
    base.configuration.implementation_parameters.keys().all(|name| own.contains_key(name))
}

fn notes(matches: &[Match], changes: &[Change]) -> Vec<&'static str> {
    let differ = |of: fn(&Side) -> &BTreeSet<String>| {
        matches
            .iter()
            .any(|it| matches!(it, Match::Both(base, new) if side::vary(of(base), of(new))))
    };
    let notes = [
        (
            changes.iter().flat_map(|change| &change.time).any(|time| time.drift > 0.0),
            "These times come from different runs, so a change counts only beyond the machine's drift: 10%, or threefold if it was busy. `--baseline` on one run is finer.",
        ),
        (
            matches.iter().any(|it| matches!(it, Match::Both(base, new) if base.load.is_busy() || new.load.is_busy())),
            "The machine was busy. The time that attempts waited for a core is left out.",
        ),
        (
            differ(|side| &side.contracts),
            "The problem contracts differ: the evaluator, a file that it shares or a rule has changed. Metrics and verdicts may not mean the same.",
        ),
        (
            differ(|side| &side.times_writing),
            "Writing the result is on the clock on one side only.",
        ),
    ];
    notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect()
}
