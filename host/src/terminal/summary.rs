//! The closing table of a run.

use std::collections::BTreeSet;

use super::{BOLD, DIM, Table, figures, printable};
use crate::manifest::Direction;
use crate::record::Label;
use crate::results::{Contestant, Counts, Group};

pub fn summary(groups: &[Group]) -> String {
    let tables: String = groups.iter().map(group).collect();
    let Some(first) = groups.first() else { return tables };
    let threads: BTreeSet<_> = groups
        .iter()
        .flat_map(|group| &group.implementations)
        .map(|contestant| contestant.threads)
        .collect();
    let threads = match threads.first() {
        Some(1) if threads.len() == 1 => ", on 1 thread".to_owned(),
        Some(count) if threads.len() == 1 => format!(", on {count} threads"),
        _ => String::new(),
    };
    format!(
        "{tables}{DIM}Medians of the ok attempts, timed {}{threads}. Ratios compare those that solved every attempt.{DIM:#}\n",
        first.timing
    )
}

fn group(group: &Group) -> String {
    let metric = group.ranking.as_ref().map_or(String::new(), |ranking| {
        let (arrow, bound) =
            if ranking.direction == Direction::Minimize { ('↓', '≤') } else { ('↑', '≥') };
        match ranking.target {
            Some(target) => format!("{} {bound} {}", ranking.metric, figures::metric(target)),
            None => format!("{} {arrow}", ranking.metric),
        }
    });
    let headings =
        ["implementation", "threads", "time", "min … max", "prepare", "ratio", &metric, "attempts"];
    let mut table = Table::new(
        headings
            .into_iter()
            .enumerate()
            .map(|(column, heading)| (heading, (1..7).contains(&column))),
    );
    let threads_differ = group
        .implementations
        .iter()
        .any(|contestant| contestant.threads != group.implementations[0].threads);
    for contestant in &group.implementations {
        let time = contestant.time_ns;
        table.push([
            Label(&contestant.implementation, &contestant.implementation_parameters).to_string(),
            if threads_differ { contestant.threads.to_string() } else { String::new() },
            time.map(|time| figures::time(time.median)).unwrap_or_default(),
            time.filter(|_| contestant.counts.ok > 1)
                .map(|time| format!("{} … {}", figures::time(time.min), figures::time(time.max)))
                .unwrap_or_default(),
            contestant.prepare_time_ns.map(|time| figures::time(time.median)).unwrap_or_default(),
            contestant.ratio.map(figures::ratio).unwrap_or_default(),
            contestant.metric.map(|metric| figures::metric(metric.median)).unwrap_or_default(),
            attempts(contestant),
        ]);
    }
    let title = format!(
        "{} / {}",
        Label(&group.dataset, &group.dataset_parameters),
        Label(&group.problem, &group.problem_parameters)
    );
    format!("{BOLD}{}{BOLD:#}\n{table}\n", printable(title))
}

fn attempts(contestant: &Contestant) -> String {
    let mut words =
        Counts { ok: contestant.counts.ok - contestant.not_reached, ..contestant.counts }
            .in_words();
    if contestant.not_reached > 0 {
        words.push(format!("{} short of the target", contestant.not_reached));
    }
    words.join(", ")
}
