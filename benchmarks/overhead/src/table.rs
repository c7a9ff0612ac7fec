//! Prints the results.

use crate::comparison::{Comparison, Medians};

pub fn print(rows: &[(&Comparison, Medians)]) {
    print_line(["comparison", "subject", "", "baseline", "", "ratio"]);
    for (comparison, Medians { subject, baseline }) in rows {
        print_line([
            comparison.name,
            comparison.subject.label,
            &format!("{subject:.1?}"),
            comparison.baseline.label,
            &format!("{baseline:.1?}"),
            &format!("{:.2}", subject.div_duration_f64(*baseline)),
        ]);
    }
}

fn print_line([name, subject, subject_cost, baseline, baseline_cost, ratio]: [&str; 6]) {
    println!(
        "{name:<12}{subject:<20}{subject_cost:>9}   {baseline:<20}{baseline_cost:>9}{ratio:>8}"
    );
}
