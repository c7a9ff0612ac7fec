//! `parameters`, `grid` and `cases`, combined into a sequence that is never spelled out in memory.

use std::collections::{BTreeMap, HashSet};

use metewand_protocol::json::Object;
use serde_json::Value;

use super::{Key, Mistake, syntax};

#[derive(serde::Deserialize, serde::Serialize)]
pub struct ParameterSpace {
    pub key: Key,
    fixed: Object,
    grid: Vec<(String, Vec<Value>)>,
    cases: Vec<Object>,
}

impl ParameterSpace {
    pub(super) fn new(key: &Key, written: syntax::Parameters, mistakes: &mut Vec<Mistake>) -> Self {
        let syntax::Parameters { parameters: fixed, grid, cases } = written;
        let twice = |key: Key, name: &str, first: &str| {
            key.join(name)
                .mistake(format!("the parameter `{name}` is given twice"))
                .hint(format!("it is in `{first}` too"))
                .in_name()
        };
        for (name, values) in &grid {
            if fixed.contains_key(name) {
                mistakes.push(twice(key.join("grid"), name, "parameters"));
            }
            let key = key.join("grid").join(name);
            if values.is_empty() {
                mistakes.push(
                    key.mistake(format!(
                        "the grid has no values for `{name}`, so nothing would run"
                    )),
                );
            }
            mistakes.extend(repeats(&key, values.iter().map(Value::to_string)));
        }
        let cases = cases.unwrap_or_else(|| vec![Object::new()]);
        for (index, case) in cases.iter().enumerate() {
            for name in case.keys() {
                let first =
                    [("parameters", fixed.contains_key(name)), ("grid", grid.contains_key(name))];
                if let Some((first, _)) = first.iter().find(|(_, holds)| *holds) {
                    mistakes.push(twice(key.join("cases").join(index), name, first));
                }
            }
        }
        mistakes.extend(repeats(
            &key.join("cases"),
            cases.iter().map(|case| Value::from(case.clone()).to_string()),
        ));
        Self { key: key.clone(), fixed, grid: grid.into_iter().collect(), cases }
    }

    /// The number of combinations, saturating.
    pub fn count(&self) -> usize {
        self.grid
            .iter()
            .fold(self.cases.len(), |count, (_, values)| count.saturating_mul(values.len()))
    }

    /// The combination at `index`, which is below [`Self::count`]. The last key varies fastest.
    pub fn get(&self, mut index: usize) -> Object {
        let mut parameters = self.fixed.clone();
        for (name, values) in self.grid.iter().rev() {
            parameters.insert(name.clone(), values[index % values.len()].clone());
            index /= values.len();
        }
        parameters.extend(self.cases[index].clone());
        parameters
    }

    /// Each value that is a string.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let of_grid = self.grid.iter().flat_map(|(_, values)| values);
        self.fixed
            .values()
            .chain(of_grid)
            .chain(self.cases.iter().flat_map(Object::values))
            .filter_map(Value::as_str)
    }

    pub fn has(&self, name: &str) -> bool {
        self.fixed.contains_key(name)
            || self.grid.iter().any(|(key, _)| key == name)
            || self.cases.iter().any(|case| case.contains_key(name))
    }

    pub fn iter(&self) -> impl Iterator<Item = Object> {
        (0..self.count()).map(|index| self.get(index))
    }
}

fn repeats(key: &Key, items: impl Iterator<Item = String>) -> Vec<Mistake> {
    let mut seen = HashSet::new();
    let repeated = items.enumerate().filter(|(_, item)| !seen.insert(item.clone()));
    repeated
        .map(|(index, item)| {
            key.join(index)
                .mistake(format!("`{key}` lists {item} twice"))
                .hint("to measure it more often, raise `repetitions`")
        })
        .collect()
}

/// The control of each point of a `curve`, whose lists run side by side.
pub(super) fn curve(
    key: &Key,
    lists: BTreeMap<String, Vec<Value>>,
    mistakes: &mut Vec<Mistake>,
) -> Vec<Object> {
    let points = lists.values().map(Vec::len).max().unwrap_or(0);
    for (name, _) in lists.iter().filter(|(_, values)| values.is_empty() || values.len() != points)
    {
        mistakes.push(key.join(name).mistake("each list of `curve` needs a value for every point"));
    }
    (0..points)
        .map(|point| {
            lists
                .iter()
                .filter_map(|(name, values)| Some((name.clone(), values.get(point)?.clone())))
                .collect()
        })
        .collect()
}
