//! The comparison: for each dataset and problem, how each implementation fared over all its
//! seeds and repetitions.

use indexmap::IndexMap;
use metewand_protocol::json::Object;
use serde::Serialize;

use super::Counts;
use super::statistics::Spread;
use crate::manifest::{Ranking, Timing};
use crate::record::{Series, Status};
use crate::store::Stored;

#[derive(Serialize)]
pub struct Group {
    pub dataset: String,
    pub dataset_parameters: Object,
    pub problem: String,
    pub problem_parameters: Object,
    pub ranking: Option<Ranking>,
    pub timing: Timing,
    /// Those that always solved it come first, the fastest of them at the top.
    pub implementations: Vec<Contestant>,
}

#[derive(Serialize)]
pub struct Contestant {
    pub implementation: String,
    pub implementation_parameters: Object,
    pub threads: usize,
    pub counts: Counts,
    /// The `ok` attempts that fell short of the target, or that the evaluator says did.
    pub not_reached: u64,
    pub time_ns: Option<Spread>,
    pub prepare_time_ns: Option<Spread>,
    pub metric: Option<Spread>,
    /// Its median time over the fastest's. Only among those that solved every attempt, since
    /// the times of the rest leave out their worst cases.
    pub ratio: Option<f64>,
    #[serde(skip)]
    samples: Samples,
}

#[derive(Default)]
struct Samples {
    times: Vec<f64>,
    prepare_times: Vec<f64>,
    metrics: Vec<f64>,
}

/// Gathers attempts into groups, in the order of the plan.
#[derive(Default)]
pub struct Summary {
    groups: IndexMap<String, (Group, IndexMap<String, Contestant>)>,
    /// The last series, and the positions of its group and contestant.
    last: Option<(i64, usize, usize)>,
}

impl Summary {
    pub fn add(&mut self, series: &Series, stored: &Stored) {
        let (_, group, contestant) = match self.last.filter(|(id, ..)| *id == series.id) {
            Some(place) => place,
            None => self.place(series),
        };
        self.last = Some((series.id, group, contestant));
        let (contestant, attempt) = (&mut self.groups[group].1[contestant], &stored.attempt);
        contestant.counts.add(attempt.outcome.status());
        let Some(point) = attempt.points.last().filter(|_| attempt.outcome.status() == Status::Ok)
        else {
            return;
        };
        let ranking = series.context.ranking.as_ref();
        if point.has_reached(ranking) == Some(false) {
            contestant.not_reached += 1;
        }
        contestant.samples.times.push(point.time.0 as f64);
        contestant.samples.prepare_times.extend(attempt.prepare_time.map(|time| time.0 as f64));
        contestant.samples.metrics.extend(point.metric(ranking));
    }

    fn place(&mut self, series: &Series) -> (i64, usize, usize) {
        let context = &series.context;
        let group = self.groups.entry(format!(
            "{:?}",
            (
                &context.dataset,
                &context.dataset_parameters,
                &context.problem,
                &context.problem_parameters
            )
        ));
        let group_position = group.index();
        let (_, contestants) = group.or_insert_with(|| {
            let group = Group {
                dataset: context.dataset.clone(),
                dataset_parameters: context.dataset_parameters.clone(),
                problem: context.problem.clone(),
                problem_parameters: context.problem_parameters.clone(),
                ranking: context.ranking.clone(),
                timing: context.timing,
                implementations: Vec::new(),
            };
            (group, IndexMap::new())
        });
        let contestant = contestants
            .entry(format!("{:?}", (&context.implementation, &series.implementation_parameters)));
        let position = contestant.index();
        contestant.or_insert_with(|| Contestant {
            implementation: context.implementation.clone(),
            implementation_parameters: series.implementation_parameters.clone(),
            threads: context.threads,
            counts: Counts::default(),
            not_reached: 0,
            time_ns: None,
            prepare_time_ns: None,
            metric: None,
            ratio: None,
            samples: Samples::default(),
        });
        (series.id, group_position, position)
    }

    pub fn finish(self) -> Vec<Group> {
        self.groups
            .into_values()
            .map(|(group, contestants)| Group {
                implementations: ranked(contestants.into_values().collect()),
                ..group
            })
            .collect()
    }
}

fn ranked(mut contestants: Vec<Contestant>) -> Vec<Contestant> {
    for contestant in &mut contestants {
        let mut samples = std::mem::take(&mut contestant.samples);
        contestant.time_ns = Spread::of(&mut samples.times);
        contestant.prepare_time_ns = Spread::of(&mut samples.prepare_times);
        contestant.metric = Spread::of(&mut samples.metrics);
    }
    let median =
        |contestant: &Contestant| contestant.time_ns.map_or(f64::INFINITY, |time| time.median);
    let has_solved = |contestant: &Contestant| {
        contestant.counts.ok == contestant.counts.total() && contestant.not_reached == 0
    };
    contestants
        .sort_by(|a, b| has_solved(b).cmp(&has_solved(a)).then(median(a).total_cmp(&median(b))));
    let fastest = contestants.first().map_or(f64::NAN, median);
    for contestant in contestants.iter_mut().take_while(|contestant| has_solved(contestant)) {
        contestant.ratio = Some(median(contestant) / fastest);
    }
    contestants
}
