//! What `plan` prints.

use super::{BOLD, Table, printable};
use crate::record::Label;
use crate::run::Forecast;

/// A new version of one package changes many files.
const MOST_REASONS: usize = 3;

pub fn forecast(forecasts: &[Forecast]) -> String {
    let title = |each: &Forecast| {
        format!(
            "{} / {}",
            Label(&each.dataset, &each.dataset_parameters),
            Label(&each.problem, &each.problem_parameters)
        )
    };
    let group = |group: &[Forecast]| {
        let mut table = Table::new([
            ("implementation", false),
            ("to run", true),
            ("to reuse", true),
            ("why", false),
        ]);
        for each in group {
            let mut reasons: Vec<_> = each.reasons.iter().take(MOST_REASONS).cloned().collect();
            reasons.extend(
                (each.reasons.len() > MOST_REASONS)
                    .then(|| format!("and {} more", each.reasons.len() - MOST_REASONS)),
            );
            table.push([
                each.implementation.clone(),
                each.to_run.to_string(),
                each.reused.to_string(),
                reasons.join("; "),
            ]);
        }
        format!("{BOLD}{}{BOLD:#}\n{table}\n", printable(title(&group[0])))
    };
    forecasts.chunk_by(|one, other| title(one) == title(other)).map(group).collect()
}
