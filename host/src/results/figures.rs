//! Numbers at the precision that a person can use.

pub fn time(nanoseconds: f64) -> String {
    if nanoseconds.is_infinite() {
        return "∞".to_owned();
    }
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    // From 999.5 on, three digits round up to the next unit.
    let (scale, unit) =
        units.into_iter().find(|(scale, _)| nanoseconds >= scale * 0.9995).unwrap_or((1.0, "ns"));
    format!("{} {unit}", significant(nanoseconds / scale, 3))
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
    match value.abs() {
        size if size < 1e9 && value.fract() == 0.0 => format!("{value}"),
        1e-3..1e6 => significant(value, 6).parse().unwrap_or(value).to_string(),
        _ => format!("{value:.3e}"),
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
