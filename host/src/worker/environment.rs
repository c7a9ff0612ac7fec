//! The variables that a worker gets, and no others.

use std::collections::BTreeMap;

use crate::manifest;

/// Taken from the caller without being asked for.
const ALLOWED: [&str; 6] = ["PATH", "HOME", "LANG", "LC_ALL", "LC_CTYPE", "TZ"];

const THREAD_COUNTS: [&str; 11] = [
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "RAYON_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "JULIA_NUM_THREADS",
    "GOMAXPROCS",
];

/// Blanking a shorter value, such as the `0` of a device number, would only garble the logs.
const SHORTEST_SECRET: usize = 4;

pub fn variables(worker: &manifest::Worker, threads: usize) -> BTreeMap<String, String> {
    let mut variables: BTreeMap<_, _> = from_caller(ALLOWED).collect();
    variables.extend(THREAD_COUNTS.map(|name| (name.to_owned(), threads.to_string())));
    variables.extend(worker.env.clone());
    variables.extend(from_caller(&worker.pass_env));
    variables
}

fn from_caller(
    names: impl IntoIterator<Item = impl AsRef<str>>,
) -> impl Iterator<Item = (String, String)> {
    names
        .into_iter()
        .filter_map(|name| Some((name.as_ref().to_owned(), std::env::var(name.as_ref()).ok()?)))
}

/// The values of `pass_env`, which are kept out of stored logs and messages.
#[derive(Default)]
pub struct Secrets(Vec<(String, String)>);

impl Secrets {
    pub fn of(worker: &manifest::Worker) -> Self {
        let mut secrets: Vec<_> = from_caller(&worker.pass_env)
            .filter(|(_, value)| value.len() >= SHORTEST_SECRET)
            .collect();
        // One value may hold another.
        secrets.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        Self(secrets)
    }

    pub fn hide(&self, text: &str) -> String {
        self.0
            .iter()
            .fold(text.to_owned(), |text, (name, value)| text.replace(value, &format!("<${name}>")))
    }

    pub fn hide_within(&self, value: &mut serde_json::Value) {
        match value {
            serde_json::Value::String(text) => *text = self.hide(text),
            serde_json::Value::Array(items) => {
                items.iter_mut().for_each(|item| self.hide_within(item))
            }
            serde_json::Value::Object(fields) => {
                fields.values_mut().for_each(|item| self.hide_within(item))
            }
            _ => {}
        }
    }

    pub fn longest(&self) -> usize {
        self.0.first().map_or(0, |(_, value)| value.len())
    }
}
