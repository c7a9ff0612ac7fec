//! `parameters`, `grid` and `cases`, combined into a sequence that is never spelled out in memory.

use std::collections::{BTreeMap, HashMap, HashSet};

use metewand_protocol::json::{self, Object};
use serde_json::Value;

use super::values::Spelled;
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
            mistakes.extend(repeats(&key, values.iter().map(|it| Spelled(it).to_string())));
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
            cases.iter().map(|case| Spelled(&case.clone().into()).to_string()),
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

    /// Each value as it was written, with its parameter's name and its place in the manifest.
    pub fn values(&self) -> impl Iterator<Item = (&str, &Value, Key)> {
        let fixed = self
            .fixed
            .iter()
            .map(|(name, value)| (name.as_str(), value, self.key.join("parameters").join(name)));
        let of_grid = self.grid.iter().flat_map(|(name, values)| {
            let key = self.key.join("grid").join(name);
            values.iter().enumerate().map(move |(at, value)| (name.as_str(), value, key.join(at)))
        });
        let of_cases = self.cases.iter().enumerate().flat_map(|(at, case)| {
            let key = self.key.join("cases").join(at);
            case.iter().map(move |(name, value)| (name.as_str(), value, key.join(name)))
        });
        fixed.chain(of_grid).chain(of_cases)
    }

    /// Each value that is a string.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.values().filter_map(|(_, value, _)| value.as_str())
    }

    /// Each parameter's name, with the place where it first stands.
    pub fn names(&self) -> BTreeMap<&str, Key> {
        let mut names = BTreeMap::new();
        names.extend(self.grid.iter().map(|(name, _)| (&**name, self.key.join("grid").join(name))));
        for (name, _, key) in self.values() {
            names.entry(name).or_insert(key);
        }
        names
    }

    /// Whether every combination has this parameter, which one of `cases` may lack.
    pub fn always_has(&self, name: &str) -> bool {
        let cases = self.cases.iter().filter(|case| case.contains_key(name)).count();
        self.has(name) && [0, self.cases.len()].contains(&cases)
    }

    /// The places of entries, such as `1.0` after `1`, that repeat another in the protocol's JSON.
    pub(super) fn repeats_in_protocol(&self) -> Vec<Key> {
        let cases = (self.key.join("cases"), self.cases.iter().cloned().map(Value::from).collect());
        let of_grid = self
            .grid
            .iter()
            .map(|(name, values)| (self.key.join("grid").join(name), values.clone()));
        let mut repeats = Vec::new();
        for (key, values) in of_grid.chain([cases]) {
            let mut seen = HashMap::new();
            for (at, value) in values.iter().enumerate() {
                let earlier = json::canonical(value).ok().and_then(|it| seen.insert(it, value));
                let differs = earlier.is_some_and(|it| it.to_string().ne(&value.to_string()));
                repeats.extend(differs.then(|| key.join(at)));
            }
        }
        repeats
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
