//! Counts and failures.

use indexmap::IndexMap;

use super::{BOLD, RED, printable};
use crate::results::Tally;

/// With `most`, attempts that went wrong alike share an entry, and only so many are listed.
pub fn tally(tally: &Tally, most: Option<usize>) -> String {
    let mut entries = IndexMap::new();
    for wrong in &tally.failures {
        let key = (&wrong.label, &wrong.reason, most.is_none().then_some(&wrong.diagnostic_id));
        entries.entry(key).or_insert((wrong, 0)).1 += 1;
    }
    let mut text = String::new();
    for (wrong, count) in entries.values().take(most.unwrap_or(usize::MAX)) {
        let kind = wrong.failure.map_or(wrong.status.to_string(), |failure| failure.to_string());
        let times = if *count > 1 { format!(" ({count} times)") } else { String::new() };
        text += &format!(
            "{} {RED}{kind}{RED:#} {}{times}\n    {}\n",
            wrong.diagnostic_id,
            printable(&wrong.label),
            printable(&wrong.reason)
        );
    }
    if let Some(most) = most.filter(|most| entries.len() > *most) {
        text += &format!("and {} more, which `metewand status` lists\n", entries.len() - most);
    }
    let (done, planned) = (tally.counts.done, tally.counts.planned);
    let mut words = done.in_words();
    if done.total() < planned {
        words.push(format!("{} to go ({})", planned - done.total(), tally.state));
    }
    text + &format!(
        "{BOLD}{}{BOLD:#}: {planned} attempt{}, {}\n",
        printable(&tally.benchmark),
        if planned == 1 { "" } else { "s" },
        words.join(", ")
    )
}
