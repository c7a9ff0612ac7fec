//! The statistics behind every table.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    pub min: f64,
    pub median: f64,
    pub max: f64,
}

impl Spread {
    /// None without values.
    pub fn of(values: &mut [f64]) -> Option<Self> {
        values.sort_unstable_by(f64::total_cmp);
        let (min, max) = (*values.first()?, *values.last()?);
        Some(Self {
            min,
            median: values[(values.len() - 1) / 2].midpoint(values[values.len() / 2]),
            max,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_of_an_even_count_lies_between_the_middle_two() {
        assert_eq!(
            Spread::of(&mut [9.0, 1.0, 4.0, 2.0]),
            Some(Spread { min: 1.0, median: 3.0, max: 9.0 })
        );
        assert_eq!(Spread::of(&mut [5.0, 1.0, 4.0]).map(|spread| spread.median), Some(4.0));
        assert_eq!(Spread::of(&mut []), None);
    }
}
