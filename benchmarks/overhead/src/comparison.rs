//! Times a subject beside its baseline.

use std::num::NonZeroUsize;
use std::time::Duration;

use anyhow::Result;

use crate::host::Host;

pub struct Comparison {
    pub name: &'static str,
    pub subject: Side,
    pub baseline: Side,
    /// The highest acceptable ratio of the two. Infinite for one that only informs.
    pub target: f64,
    /// A program that must be on the PATH.
    pub needs: Option<&'static str>,
    /// For one that is slow.
    pub most_runs: usize,
}

pub struct Side {
    pub label: &'static str,
    /// Makes one run from scratch, and gives its cost.
    pub run: fn(&Host) -> Result<Duration>,
}

pub struct Medians {
    pub subject: Duration,
    pub baseline: Duration,
}

impl Comparison {
    pub const fn new(name: &'static str, target: f64, subject: Side, baseline: Side) -> Self {
        Self { name, subject, baseline, target, needs: None, most_runs: usize::MAX }
    }

    /// The sides alternate, since the machine's speed wanders.
    pub fn measure(&self, host: &Host, runs: NonZeroUsize) -> Result<Medians> {
        let (mut subject, mut baseline) = (Vec::new(), Vec::new());
        let runs = runs.get().min(self.most_runs);
        for run in 1..=runs {
            let costs = ((self.subject.run)(host)?, (self.baseline.run)(host)?);
            eprintln!("  {} {run}/{runs}: {:.1?} beside {:.1?}", self.name, costs.0, costs.1);
            subject.push(costs.0);
            baseline.push(costs.1);
        }
        Ok(Medians { subject: median(subject), baseline: median(baseline) })
    }
}

pub fn median(mut costs: Vec<Duration>) -> Duration {
    costs.sort();
    (costs[(costs.len() - 1) / 2] + costs[costs.len() / 2]) / 2
}
