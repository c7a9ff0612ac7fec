//! The variables that a worker gets, and no others.

use std::collections::BTreeMap;
use std::path::Path;

use metewand_protocol::Digest;

use crate::manifest;
use crate::record::identity;

pub type Variables = BTreeMap<String, String>;

/// Taken from the caller without being asked for.
const ALLOWED: [&str; 3] = ["PATH", "HOME", "TZ"];
pub const LOCALE: [&str; 3] = ["LANG", "LC_ALL", "LC_CTYPE"];

/// What else a build gets: where tools and networks are, but nothing that changes what is built.
const FOR_TOOLS: [&str; 13] = [
    "TMPDIR",
    "CARGO_HOME",
    "RUSTUP_HOME",
    "CARGO_NET_OFFLINE",
    "CARGO_HTTP_CAINFO",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "no_proxy",
];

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
const STRETCH: u32 = 100_000;

/// `python` is that of the worker's environment, and `sdks` the folder of those that the host carries.
pub fn for_worker(
    worker: &manifest::Worker,
    python: Option<&Path>,
    threads: usize,
    sdks: &Path,
) -> Variables {
    let sdk = |name: &str| sdks.join(name).to_string_lossy().into_owned();
    let thread_counts = THREAD_COUNTS.map(|name| (name.to_owned(), threads.to_string()));
    let mut variables = declared_over(
        thread_counts.into_iter().chain([("METEWAND_R_SDK".to_owned(), sdk("r"))]),
        worker,
        python,
    );
    variables
        .entry("PYTHONPATH".to_owned())
        .and_modify(|path| *path += &format!(":{}", sdk("python-path")))
        .or_insert(sdk("python-path"));
    variables
}

pub fn for_build(worker: &manifest::Worker, python: Option<&Path>) -> Variables {
    declared_over(from_caller(FOR_TOOLS), worker, python)
}

/// It always has a PATH.
fn declared_over(
    base: impl IntoIterator<Item = (String, String)>,
    worker: &manifest::Worker,
    python: Option<&Path>,
) -> Variables {
    let mut variables = Variables::from([("PATH".to_owned(), "/usr/bin:/bin".to_owned())]);
    variables.extend(
        from_caller(ALLOWED)
            .chain(from_caller(LOCALE))
            .chain(base)
            .chain(worker.env.clone())
            .chain(from_caller(&worker.pass_env)),
    );
    if let Some(programs) = python.and_then(Path::parent) {
        variables
            .entry("PATH".to_owned())
            .and_modify(|path| *path = format!("{}:{path}", programs.display()));
    }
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

    /// Changes when a value does. It is slow to compute, so that it does not give a password away.
    pub fn fingerprint(worker: &manifest::Worker) -> Option<Digest> {
        let values: Vec<_> = from_caller(&worker.pass_env).collect();
        (!values.is_empty()).then(|| {
            (0..STRETCH).fold(identity(&values), |digest, _| Digest::of(digest.as_bytes()))
        })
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
