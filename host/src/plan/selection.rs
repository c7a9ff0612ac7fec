//! The part of a plan that `-d`, `-p` and `-i` pick.

use globset::Glob;

use crate::manifest::{Benchmark, Worker, nearest};

/// For each part of the benchmark, by position, whether it is picked.
#[derive(serde::Serialize)]
pub struct Selection {
    pub datasets: Vec<bool>,
    pub problems: Vec<bool>,
    pub implementations: Vec<bool>,
}

#[derive(Debug, thiserror::Error)]
#[error("no {noun} matches `{pattern}`: {hint}")]
pub struct NothingSelected {
    noun: &'static str,
    pattern: String,
    hint: String,
}

impl Selection {
    pub fn new(
        benchmark: &Benchmark,
        datasets: &[String],
        problems: &[String],
        implementations: &[String],
    ) -> Result<Self, NothingSelected> {
        Ok(Self {
            datasets: pick(
                "dataset",
                datasets,
                benchmark.datasets.iter().map(|part| part.name.as_str()).collect(),
            )?,
            problems: pick(
                "problem",
                problems,
                benchmark.problems.iter().map(|part| part.name.as_str()).collect(),
            )?,
            implementations: pick(
                "implementation",
                implementations,
                benchmark.implementations.iter().map(|part| part.name.as_str()).collect(),
            )?,
        })
    }

    /// Every part, or none.
    pub fn uniform(benchmark: &Benchmark, picked: bool) -> Self {
        Self {
            datasets: vec![picked; benchmark.datasets.len()],
            problems: vec![picked; benchmark.problems.len()],
            implementations: vec![picked; benchmark.implementations.len()],
        }
    }

    /// The workers of the parts that are picked.
    pub fn workers<'b>(&self, benchmark: &'b Benchmark) -> Vec<&'b Worker> {
        fn picked<'p, T>(parts: &'p [T], picks: &[bool]) -> impl Iterator<Item = &'p T> {
            parts.iter().zip(picks).filter_map(|(part, is_picked)| is_picked.then_some(part))
        }
        let problems = picked(&benchmark.problems, &self.problems);
        (picked(&benchmark.datasets, &self.datasets).flat_map(|it| &it.materializer))
            .chain(problems.flat_map(|it| it.deriver.iter().chain([&it.evaluator])))
            .chain(picked(&benchmark.implementations, &self.implementations).map(|it| &it.worker))
            .collect()
    }

    /// [`Self::holds`], by name.
    pub fn names(
        &self,
        benchmark: &Benchmark,
        dataset: &str,
        problem: &str,
        implementation: &str,
    ) -> bool {
        benchmark
            .datasets
            .iter()
            .zip(&self.datasets)
            .any(|(part, picked)| *picked && part.name == dataset)
            && benchmark
                .problems
                .iter()
                .zip(&self.problems)
                .any(|(part, picked)| *picked && part.name == problem)
            && benchmark
                .implementations
                .iter()
                .zip(&self.implementations)
                .any(|(part, picked)| *picked && part.name == implementation)
    }

    pub fn holds(&self, dataset: usize, problem: usize, implementation: usize) -> bool {
        self.datasets[dataset] && self.problems[problem] && self.implementations[implementation]
    }
}

fn pick(
    noun: &'static str,
    patterns: &[String],
    names: Vec<&str>,
) -> Result<Vec<bool>, NothingSelected> {
    let mut picked = vec![patterns.is_empty(); names.len()];
    for pattern in patterns {
        // A name is any text, so one that looks like a glob stands for itself alone.
        let glob = Glob::new(pattern)
            .ok()
            .filter(|_| !names.contains(&pattern.as_str()))
            .map(|glob| glob.compile_matcher());
        let matches =
            |name: &str| glob.as_ref().map_or(name == pattern, |glob| glob.is_match(name));
        if !names.iter().any(|name| matches(name)) {
            return Err(NothingSelected {
                noun,
                pattern: pattern.clone(),
                hint: nearest(pattern, names),
            });
        }
        picked.iter_mut().zip(&names).for_each(|(picked, name)| *picked |= matches(name));
    }
    Ok(picked)
}
