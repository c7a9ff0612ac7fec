//! The summary table as plain text in cells, for every medium to lay out and escape.

use std::collections::BTreeSet;

use serde::Serialize;

use super::score::are_equal;
use super::statistics::{Interval, sort};
use super::{Contestant, Counts, Group, figures};
use crate::manifest::Direction;

/// Beyond ASCII, the cells themselves use only `µ × … ∞ ≤ ≥ ↓ ↑`.
#[derive(Serialize)]
pub struct Cells {
    pub title: String,
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<String>>,
}

#[derive(Serialize)]
pub struct Column {
    pub heading: String,
    /// Figures align to the right.
    pub is_figure: bool,
    /// Whether it holds the intervals of the column before it.
    pub is_interval: bool,
}

impl Cells {
    pub fn new(title: String, rows: usize) -> Self {
        Self { title, columns: Vec::new(), rows: vec![Vec::new(); rows] }
    }

    /// Adds a column, unless all its cells are empty.
    pub fn column(
        &mut self,
        heading: &str,
        is_figure: bool,
        cells: impl Iterator<Item = Option<String>>,
    ) {
        self.push(Column { heading: heading.to_owned(), is_figure, is_interval: false }, cells);
    }

    fn push(&mut self, column: Column, cells: impl Iterator<Item = Option<String>>) {
        let cells: Vec<_> = cells.collect();
        if cells.iter().any(Option::is_some) {
            self.columns.push(column);
            self.rows
                .iter_mut()
                .zip(cells)
                .for_each(|(row, cell)| row.push(cell.unwrap_or_default()));
        }
    }

    /// Adds a column of intervals. Their level heads it if they share one, or else follows each.
    pub fn intervals(
        &mut self,
        figure: impl Fn(f64) -> String,
        cells: impl Iterator<Item = Option<Interval>> + Clone,
    ) {
        let level = |interval: Interval| figures::percent(interval.level);
        let levels: BTreeSet<_> = cells.clone().flatten().map(level).collect();
        let shared = levels.first().filter(|_| levels.len() == 1);
        let cell = |interval: Interval| {
            let ends = format!("{} … {}", figure(interval.low), figure(interval.high));
            if shared.is_some() { ends } else { format!("{ends} ({})", level(interval)) }
        };
        let heading = shared.map_or("interval".to_owned(), |level| format!("{level} interval"));
        let column = Column { heading, is_figure: true, is_interval: true };
        self.push(column, cells.map(|interval| interval.map(cell)));
    }
}

impl Group {
    /// One row for each of `implementations`, in their order.
    pub fn cells(&self) -> Cells {
        self.cells_of(&self.implementations.iter().collect::<Vec<_>>())
    }

    pub fn cells_of(&self, field: &[&Contestant]) -> Cells {
        let (mut table, all) = (Cells::new(self.title(), field.len()), || field.iter());
        let threads_differ = all().any(|one| one.threads != field[0].threads);
        let time = if self.has_target { "time to target" } else { "time" };
        table.column("implementation", false, all().map(|one| Some(one.label().to_string())));
        table.column(
            "threads",
            true,
            all().map(|one| threads_differ.then(|| one.threads.to_string())),
        );
        table.column(time, true, all().map(|one| Some(figures::time(one.time_ns?.median))));
        table.intervals(figures::time, all().map(|one| one.time_ns?.interval));
        table.column("vs fastest", true, all().map(|one| one.ratio.map(figures::ratio)));
        table.intervals(figures::ratio, all().map(|one| one.ratio_interval));
        let has_two_kinds = all().any(|one| one.first_calls_differ);
        let first_calls = all().map(|one| one.first_call_time_ns.filter(|_| has_two_kinds));
        table.column("first call", true, first_calls.map(|it| Some(figures::time(it?.median))));
        table.column(
            "prepare",
            true,
            all().map(|one| Some(figures::time(one.prepare_time_ns?.median))),
        );
        table.column(
            "memory",
            true,
            all().map(|one| Some(figures::memory(one.peak_memory_bytes?.median))),
        );
        let figure = figures::metrics_apart(&self.deciding_metrics(field));
        let metric =
            |value: f64| if value.is_finite() { figure(value) } else { "diverged".to_owned() };
        table.column(
            &self.metric_heading(),
            true,
            all().map(|one| Some(metric(one.metric?.median))),
        );
        table.intervals(metric, all().map(|one| one.metric?.interval));
        table.column("attempts", false, all().map(|one| Some(attempts(one))));
        table
    }

    /// The pairs of values whose difference decides the ranking, so rounding must not hide it.
    fn deciding_metrics(&self, field: &[&Contestant]) -> Vec<(f64, f64)> {
        let Some(ranking) = &self.ranking else { return Vec::new() };
        let mut medians: Vec<_> = field.iter().filter_map(|one| Some(one.metric?.median)).collect();
        if let Some(target) = ranking.target {
            medians.retain(|&median| ranking.reaches(median) == Some(false));
            return medians.into_iter().map(|median| (median, target)).collect();
        }
        let neighbours = sort(&mut medians).windows(2).map(|pair| (pair[0], pair[1]));
        neighbours.filter(|(low, high)| !are_equal(*low, *high)).collect()
    }

    fn metric_heading(&self) -> String {
        let Some(ranking) = &self.ranking else { return String::new() };
        let (arrow, bound) =
            if ranking.direction == Direction::Minimize { ('↓', '≤') } else { ('↑', '≥') };
        match ranking.target {
            Some(target) => format!("{} {bound} {}", ranking.metric, figures::exact(target)),
            None => format!("{} {arrow}", ranking.metric),
        }
    }
}

/// How to read the tables of these groups.
pub fn legend(groups: &[Group]) -> String {
    let Some(first) = groups.first() else { return String::new() };
    let threads: BTreeSet<_> =
        groups.iter().flat_map(|group| &group.implementations).map(|one| one.threads).collect();
    let threads = match threads.first() {
        Some(1) if threads.len() == 1 => ", on 1 thread".to_owned(),
        Some(count) if threads.len() == 1 => format!(", on {count} threads"),
        _ => String::new(),
    };
    let kinds =
        match groups.iter().flat_map(|it| &it.implementations).any(|it| it.first_calls_differ) {
            true => " Beside “first call”, the time is that of later calls in the same process.",
            false => "",
        };
    format!(
        "Medians over processes, with confidence intervals, timed {}{threads}.{kinds} An unsolved attempt counts as infinitely slow, and a failed one gives no other figure. “vs fastest” is the ratio of times, seed by seed, among those that solved every attempt. Memory is the peak.",
        first.timing
    )
}

fn attempts(one: &Contestant) -> String {
    let judged = [
        (one.solved, "ok"),
        (one.fell_short, "short of the target"),
        (one.not_reached - one.fell_short, "diverged"),
    ];
    let judged = judged.iter().filter(|(count, _)| *count > 0);
    let mut words: Vec<_> = judged.map(|(count, word)| format!("{count} {word}")).collect();
    words.extend(Counts { ok: 0, ..one.counts }.in_words());
    let stops = one.stop_reasons.keys().map(ToString::to_string);
    let failures = one.failures.iter().map(ToString::to_string);
    let mut ends: BTreeSet<_> = stops.chain(failures).map(|end| end.replace('_', " ")).collect();
    ends.extend((one.diverged > 0).then(|| "diverged".to_owned()));
    ends.retain(|end| {
        !words.iter().any(|counted| counted.split_once(' ').is_some_and(|(_, word)| word == end))
    });
    match Vec::from_iter(ends).join(", ") {
        ends if ends.is_empty() => words.join(", "),
        ends => format!("{} ({ends})", words.join(", ")),
    }
}
