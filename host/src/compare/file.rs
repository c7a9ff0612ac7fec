//! Reads a JSON-lines export, also one that has passed through pandas or been joined with others.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use serde_json::Value;

use super::rows::{BadInput, Line};
use crate::record::Status;

/// pandas makes floats of the counts and truth values in a column with nulls, and numbers of the
/// strings in a column where all look like numbers.
const COUNTS: [&str; 4] = ["seed_index", "repetition", "process", "point"];
const TRUTH_VALUES: [&str; 2] = ["times_writing", "left_running"];
const STRINGS: [&str; 7] =
    ["attempt_id", "run_id", "run_group", "dataset", "problem", "implementation", "metric"];

/// Gives each row to `take` once, however often the file has it.
pub fn read(path: &Path, mut take: impl FnMut(Line)) -> Result<(), BadInput> {
    let bad = |cause: String| {
        BadInput(format!(
            "cannot read {}: {cause}\nName an output directory, or a file from `metewand export --format jsonl`. \
             From pandas, write it with `orient=\"records\", lines=True, double_precision=15`.",
            path.display()
        ))
    };
    let file = File::open(path).map_err(|error| bad(error.to_string()))?;
    let mut seen = Seen::default();
    for (number, text) in (1..).zip(BufReader::new(file).lines()) {
        let text = text.map_err(|error| bad(error.to_string()))?;
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.is_empty() {
            continue;
        }
        let line = parse(text)
            .map_err(|cause| bad(format!("line {number} is not an exported row ({cause})")))?;
        if seen.is_new(&line, number).map_err(bad)? {
            take(line);
        }
    }
    Ok(())
}

fn parse(text: &str) -> anyhow::Result<Line> {
    let mut row: serde_json::Map<_, _> = serde_json::from_str(text)?;
    for (name, value) in &mut row {
        let (name, Some(number)) = (name.as_str(), value.as_f64()) else { continue };
        if COUNTS.contains(&name) && number.fract() == 0.0 {
            *value = (number as i64).into();
        } else if TRUTH_VALUES.contains(&name) {
            *value = (number != 0.0).into();
        } else if STRINGS.contains(&name) {
            *value = value.to_string().into();
        }
    }
    let line: Line = serde_json::from_value(Value::Object(row))?;
    let is_timed = line.status != Status::Ok || line.time_ns.is_some();
    anyhow::ensure!(is_timed, "it is `ok` but has no `time_ns`");
    Ok(line)
}

/// A row's run, attempt and implementation, and its point on a curve.
type RowKey = ([String; 3], Option<usize>);

/// The rows so far, each with the number of its line.
#[derive(Default)]
struct Seen {
    /// Each with its status and its time.
    rows: HashMap<RowKey, (usize, Status, Option<f64>)>,
    /// The attempt that has each place in a run: a configuration, a seed and a repetition.
    places: HashMap<(String, u32, Option<u32>), (usize, String)>,
}

impl Seen {
    fn is_new(&mut self, line: &Line, number: usize) -> Result<bool, String> {
        let Line { configuration, run_id, attempt_id, status, time_ns, .. } = line;
        let names = [run_id, attempt_id, &configuration.implementation].map(String::clone);
        let first = *self.rows.entry((names, line.point)).or_insert((number, *status, *time_ns));
        if (first.1, first.2) != (*status, *time_ns) {
            return Err(format!(
                "lines {} and {number} give the attempt {attempt_id} different results",
                first.0
            ));
        }
        if first.0 == number && configuration.has_numbers() {
            let label = format!("{} on {}", configuration.implementation(), configuration.task());
            let place = (format!("{run_id} {label}"), line.seed_index, line.repetition);
            let (earlier, attempt) =
                self.places.entry(place).or_insert((number, attempt_id.clone()));
            if attempt != attempt_id {
                return Err(format!(
                    "lines {earlier} and {number} are from two configurations, which rounding has both made {label}"
                ));
            }
        }
        Ok(first.0 == number)
    }
}
