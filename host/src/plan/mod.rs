//! What a benchmark asks for, as a lazy sequence of comparisons.

mod rounds;
mod seeds;
mod selection;
mod share;

use std::ops::Range;

use metewand_protocol::json::Object;

use crate::manifest::{Benchmark, ParameterSpace, WrongManifest};
pub use rounds::{Lane, configuration_order, interleave, passes, repetitions_in};
pub use seeds::Seeds;
pub use selection::{NothingSelected, Selection};
pub use share::{Shard, Share, Work};

/// A plan beyond this is almost surely a grid that multiplied by accident.
const MOST_ATTEMPTS: f64 = 10_000_000.0;

/// One dataset and one problem, each with its parameters, at one seed: the ground on which
/// implementations meet. Parts are named by their position in the [`Benchmark`].
pub struct Comparison {
    pub dataset: usize,
    pub dataset_parameters: Object,
    pub seeds: Seeds,
    pub problem: usize,
    pub problem_parameters: Object,
    pub implementations: Vec<usize>,
    /// How many series come before its own in the whole plan.
    pub position: usize,
}

#[derive(Clone, Copy)]
pub struct Plan<'a> {
    benchmark: &'a Benchmark,
}

impl<'a> Plan<'a> {
    pub fn new(benchmark: &'a Benchmark) -> Result<Self, WrongManifest> {
        let plan = Self { benchmark };
        let attempts = plan.attempts(&Selection::uniform(benchmark, true));
        if attempts <= MOST_ATTEMPTS {
            return Ok(plan);
        }
        let message =
            format!("the plan has {attempts:.0} attempts, and at most {MOST_ATTEMPTS} can be run");
        let largest = plan
            .parameter_spaces()
            .max_by_key(|space| space.count())
            .filter(|space| space.count() > 1);
        Err(benchmark.document.refuse(&match largest {
            Some(space) => space
                .key
                .join("grid")
                .mistake(message)
                .hint(format!("the largest grid, with {} combinations", space.count())),
            None => crate::manifest::Key::from_iter(["run"])
                .mistake(message)
                .hint("lower `repetitions` or `seeds`"),
        }))
    }

    /// In an order that finishes with each dataset before it needs the next.
    pub fn comparisons(self) -> impl Iterator<Item = Comparison> + Send + 'a {
        let Benchmark { datasets, problems, seed, seeds, .. } = self.benchmark;
        let comparisons = datasets.iter().enumerate().flat_map(move |(dataset, declared)| {
            let instances = declared.parameters.iter().flat_map(move |parameters| {
                (0..*seeds).map(move |index| (parameters.clone(), Seeds::derive(*seed, index)))
            });
            instances.flat_map(move |(dataset_parameters, seeds)| {
                let posed = self.problems_on(dataset).flat_map(|problem| {
                    problems[problem].parameters.iter().map(move |parameters| (problem, parameters))
                });
                posed.map(move |(problem, problem_parameters)| Comparison {
                    dataset,
                    dataset_parameters: dataset_parameters.clone(),
                    seeds,
                    problem,
                    problem_parameters,
                    implementations: self.solvers_of(problem).collect(),
                    position: 0,
                })
            })
        });
        comparisons.scan(0, move |next, comparison| {
            let position = *next;
            *next += comparison
                .implementations
                .iter()
                .map(|&each| self.benchmark.implementations[each].parameters.count())
                .sum::<usize>();
            Some(Comparison { position, ..comparison })
        })
    }

    /// The positions of each implementation's series in a comparison.
    pub fn lanes(self, comparison: &Comparison) -> impl Iterator<Item = (usize, Range<i64>)> {
        comparison.implementations.iter().scan(
            comparison.position as i64,
            move |next, &implementation| {
                let start = *next;
                *next += self.benchmark.implementations[implementation].parameters.count() as i64;
                Some((implementation, start..*next))
            },
        )
    }

    /// Every selected attempt.
    pub fn work(self, selection: &Selection) -> Vec<Work> {
        let work = |comparison: Comparison| {
            let selected = self
                .lanes(&comparison)
                .filter(|(each, _)| selection.holds(comparison.dataset, comparison.problem, *each));
            let series = selected.flat_map(|(each, positions)| {
                positions.map(move |position| {
                    (position, self.benchmark.implementations[each].settings.repetitions)
                })
            });
            series
                .flat_map(|(position, repetitions)| {
                    (0..repetitions).map(move |repetition| (position, repetition))
                })
                .collect()
        };
        self.comparisons().map(work).collect()
    }

    /// The first comparison of each dataset and problem.
    pub fn samples(self) -> impl Iterator<Item = Comparison> + 'a {
        let Benchmark { datasets, problems, seed, .. } = self.benchmark;
        let posed = (0..datasets.len()).flat_map(move |dataset| {
            self.problems_on(dataset).map(move |problem| (dataset, problem))
        });
        posed.filter_map(move |(dataset, problem)| {
            Some(Comparison {
                dataset,
                dataset_parameters: datasets[dataset].parameters.iter().next()?,
                seeds: Seeds::derive(*seed, 0),
                problem,
                problem_parameters: problems[problem].parameters.iter().next()?,
                implementations: self.solvers_of(problem).collect(),
                position: 0,
            })
        })
    }

    /// A float, as an accidental product can pass any integer type.
    pub fn attempts(self, selection: &Selection) -> f64 {
        let Benchmark { datasets, problems, implementations, seeds, .. } = self.benchmark;
        let attempts = self.meetings(selection).map(|(dataset, problem, implementation)| {
            let solver = &implementations[implementation];
            let spaces =
                [&datasets[dataset].parameters, &problems[problem].parameters, &solver.parameters];
            let configurations: f64 = spaces.iter().map(|space| space.count() as f64).product();
            configurations * f64::from(*seeds) * f64::from(solver.settings.repetitions)
        });
        attempts.sum()
    }

    /// The parts that take part in at least one selected attempt.
    pub fn needed(self, selection: &Selection) -> Selection {
        let mut needed = Selection::uniform(self.benchmark, false);
        for (dataset, problem, implementation) in self.meetings(selection) {
            (
                needed.datasets[dataset],
                needed.problems[problem],
                needed.implementations[implementation],
            ) = (true, true, true);
        }
        needed
    }

    /// Each selected dataset, problem and implementation that go together.
    fn meetings(self, selection: &Selection) -> impl Iterator<Item = (usize, usize, usize)> {
        let posed = (0..self.benchmark.datasets.len()).flat_map(move |dataset| {
            self.problems_on(dataset).map(move |problem| (dataset, problem))
        });
        let met = posed.flat_map(move |(dataset, problem)| {
            self.solvers_of(problem).map(move |solver| (dataset, problem, solver))
        });
        met.filter(|&(dataset, problem, solver)| selection.holds(dataset, problem, solver))
    }

    fn problems_on(self, dataset: usize) -> impl Iterator<Item = usize> + 'a {
        let problems = &self.benchmark.problems;
        (0..problems.len()).filter(move |&problem| {
            problems[problem].datasets.binary_search(&dataset).is_ok()
                && self.solvers_of(problem).next().is_some()
        })
    }

    fn solvers_of(self, problem: usize) -> impl Iterator<Item = usize> + 'a {
        let implementations = &self.benchmark.implementations;
        (0..implementations.len())
            .filter(move |&position| implementations[position].problems.contains(&problem))
    }

    fn parameter_spaces(self) -> impl Iterator<Item = &'a ParameterSpace> {
        let Benchmark { datasets, problems, implementations, .. } = self.benchmark;
        (datasets.iter().map(|dataset| &dataset.parameters))
            .chain(problems.iter().map(|problem| &problem.parameters))
            .chain(implementations.iter().map(|implementation| &implementation.parameters))
    }
}
