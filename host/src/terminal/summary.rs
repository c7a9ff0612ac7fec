//! The closing tables of a run.

use indexmap::IndexMap;

use super::{BOLD, DIM, Table, note, printable, wrapped};
use crate::results::{Contestant, Group, legend};

/// Of a larger field, the table shows this many, and those with an unsuccessful attempt.
const MOST_ROWS: usize = 20;
/// Of more groups, those in which nothing went wrong get only their conclusion.
const MOST_TABLES: usize = 24;
const MOST_CONCLUSIONS: usize = 60;

pub fn summary(groups: &[Group]) -> String {
    let (mut text, mut left_out) = (String::new(), 0);
    for (position, group) in groups.iter().enumerate() {
        let title = printable(group.title());
        let conclusion = wrapped(&group.conclusion.sentence, "  ");
        if groups.len() <= MOST_TABLES || group.implementations.iter().any(went_wrong) {
            text += &format!("{BOLD}{title}{BOLD:#}\n{}{conclusion}\n", table(group));
        } else if position < MOST_CONCLUSIONS {
            text += &format!("{BOLD}{title}{BOLD:#}\n{conclusion}");
        } else {
            left_out += 1;
        }
    }
    if left_out > 0 {
        text += &format!("… and {left_out} more in which nothing failed.\n");
    }
    if groups.len() > MOST_TABLES {
        text += "`metewand export --format markdown` has every table.\n\n";
    }
    format!("{text}{}{DIM}{}{DIM:#}", notes(groups), wrapped(&legend(groups), ""))
}

fn went_wrong(contestant: &Contestant) -> bool {
    contestant.counts.unsuccessful() + contestant.diverged > 0
}

fn table(group: &Group) -> String {
    let (shown, hidden): (Vec<_>, Vec<_>) =
        group.implementations.iter().enumerate().partition(|(position, one)| {
            *position < MOST_ROWS || went_wrong(one) || one.ratio == Some(1.0)
        });
    let table = Table::fitted(group.cells_of(&Vec::from_iter(shown.iter().map(|(_, one)| *one))));
    let fate = match hidden.iter().filter(|(_, one)| one.fell_short > 0).count() {
        0 => "none failed".to_owned(),
        short => format!("{short} of them short of the target"),
    };
    match hidden.len() {
        0 => table.to_string(),
        more => format!(
            "{table}  … and {more} more, {fate}. `metewand export --format markdown` has them all.\n"
        ),
    }
}

/// Each note once, with the groups that it is about.
fn notes(groups: &[Group]) -> String {
    const MOST_NOTES: usize = 12;
    let mut notes = IndexMap::<_, Vec<_>>::new();
    for group in groups {
        group.notes.iter().for_each(|note| notes.entry(note).or_default().push(group));
    }
    let line = |(text, about): (&&String, &Vec<&Group>)| {
        let scope = match about.len() {
            count if count == groups.len() => String::new(),
            1 => format!("{}: ", about[0].title()),
            count => format!("{} and {} more: ", about[0].title(), count - 1),
        };
        note(&format!("{scope}{text}"))
    };
    let mut text: String = notes.iter().take(MOST_NOTES).map(line).collect();
    if notes.len() > MOST_NOTES {
        text += &format!(
            "… and {} more notes, which `metewand report` has.\n",
            notes.len() - MOST_NOTES
        );
    }
    text
}
