//! Prints the results as a Markdown table.

use crate::comparison::{Comparison, Medians};

/// A comparison has no medians if it needs a program that is missing.
pub fn print(rows: &[(&Comparison, Option<Medians>)]) {
    println!("| Comparison | Subject | Baseline | Ratio | Target |\n|---|---|---|---|---|");
    for (comparison, medians) in rows {
        let Comparison { name, subject, baseline, needs, target, .. } = comparison;
        let Some(medians) = medians else {
            println!("| `{name}` | not measured: needs {} | | | |", needs.unwrap_or_default());
            continue;
        };
        let ratio = medians.subject.div_duration_f64(medians.baseline);
        let shown = |ratio: f64| {
            if *target < 1.0 { format!("1/{:.1}", 1.0 / ratio) } else { format!("{ratio:.2}") }
        };
        let verdict = if ratio <= *target { "" } else { ", missed" };
        println!(
            "| `{name}` | {}: {:.1?} | {}: {:.1?} | {} | {}{verdict} |",
            subject.label,
            medians.subject,
            baseline.label,
            medians.baseline,
            shown(ratio),
            if target.is_finite() { shown(*target) } else { String::new() }
        );
    }
}
