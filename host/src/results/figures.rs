//! Numbers at the precision that a person can use.

pub fn time(nanoseconds: f64) -> String {
    if nanoseconds.is_infinite() {
        return "∞".to_owned();
    }
    in_units(nanoseconds, ["ns", "µs", "ms", "s"])
}

pub fn memory(bytes: f64) -> String {
    in_units(bytes, ["B", "kB", "MB", "GB"])
}

/// Each unit is a thousand of the one before.
fn in_units(value: f64, units: [&str; 4]) -> String {
    let scales = [1.0, 1e3, 1e6, 1e9];
    // From 999.5 on, three digits round up to the next unit.
    let at = scales.iter().rposition(|scale| value >= scale * 0.9995).unwrap_or(0);
    format!("{} {}", significant(value / scales[at], 3), units[at])
}

pub fn ratio(value: f64) -> String {
    format!("{}×", significant(value, 3))
}

/// A confidence level, or a share.
pub fn percent(fraction: f64) -> String {
    format!("{}%", (fraction * 1e3).round() / 10.0)
}

/// A relative change, with its sign.
pub fn change(fraction: f64) -> String {
    format!("{:+.1}%", fraction * 100.0).replace("inf", "∞")
}

pub fn metric(value: f64) -> String {
    finer_metric(value, 0)
}

/// Writes metrics with as many more digits as it takes to tell the two of each pair apart.
pub fn metrics_apart(pairs: &[(f64, f64)]) -> impl Fn(f64) -> String + use<> {
    const MOST_EXTRA: usize = 13;
    let suffices = |&extra: &usize| {
        pairs.iter().all(|&(a, b)| finer_metric(a, extra) != finer_metric(b, extra))
    };
    let extra = (0..MOST_EXTRA).find(suffices).unwrap_or(MOST_EXTRA);
    move |value| finer_metric(value, extra)
}

fn finer_metric(value: f64, extra: usize) -> String {
    match value.abs() {
        size if size < 1e9 && value.fract() == 0.0 => format!("{value}"),
        1e-3..1e6 => significant(value, 6 + extra).parse().unwrap_or(value).to_string(),
        _ => format!("{value:.*e}", 3 + extra),
    }
}

/// A number that the user chose, with all its digits and no more.
pub fn exact(value: f64) -> String {
    match value.abs() {
        0.0 | 1e-3..1e9 => format!("{value}"),
        _ => format!("{value:e}"),
    }
}

fn significant(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    let magnitude = if rounded == 0.0 { 0.0 } else { rounded.abs().log10().floor() };
    format!("{value:.*}", (digits as f64 - 1.0 - magnitude).max(0.0) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_keep_three_digits_across_units() {
        assert_eq!(
            [12.0, 999.4, 999.6, 9_996.0, 1.5e6, 7.2e12].map(time),
            ["12.0 ns", "999 ns", "1.00 µs", "10.0 µs", "1.50 ms", "7200 s"]
        );
    }

    #[test]
    fn a_small_metric_is_not_shown_as_zero() {
        assert_eq!(
            [0.0, -3.0, 0.25, 1.23456789, 2.5e-13, 100_000.2].map(metric),
            ["0", "-3", "0.25", "1.23457", "2.500e-13", "100000"]
        );
    }
}
