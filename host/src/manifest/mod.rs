//! `metewand.toml`, parsed once into types that cannot hold an invalid benchmark.
//!
//! The text becomes a [`Document`], whose `shape` is checked against the types in `syntax`;
//! `resolve` then applies defaults, follows names and finds files.

mod document;
mod external;
mod files;
mod form;
mod imports;
mod mistake;
mod parameters;
pub mod placeholders;
mod plugins;
mod recipients;
mod resolve;
mod settings;
mod shape;
mod shell_syntax;
mod syntax;
pub mod values;
mod worker;

use std::path::{Path, PathBuf};
use std::time::Duration;

use metewand_protocol::{Role, json::Object};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use document::{Document, Override};
pub use external::{Download, Environment};
pub use files::{DatasetFile, GENERATED_MANIFEST, is_clutter, plain};
pub use form::{Form, Language, Program};
pub use mistake::{Key, Mistake, WrongManifest, nearest};
pub use parameters::ParameterSpace;
pub use plugins::{PluginChoice, PluginSource};
pub use settings::Settings;
pub use shape::json_schema;
pub use syntax::{Direction, KeepResults, Slurm, Timing};
pub use worker::Worker;

pub const FILE_NAME: &str = "metewand.toml";

#[derive(Deserialize, Serialize)]
pub struct Benchmark {
    pub name: String,
    /// The absolute folder of the manifest, to which its paths are relative.
    pub dir: PathBuf,
    /// The manifest itself, by an absolute path.
    pub file: PathBuf,
    pub datasets: Vec<Dataset>,
    pub problems: Vec<Problem>,
    pub implementations: Vec<Implementation>,
    pub seed: u64,
    pub seeds: u32,
    pub timing: Timing,
    pub jobs: usize,
    pub slurm: Slurm,
    pub handshake_timeout: Duration,
    /// For further rounds and repeated set-ups, in the whole run.
    pub time_budget: Duration,
    pub reuse: Option<bool>,
    pub keep_results: KeepResults,
    /// Kept so that later stages can point at a line too.
    pub document: Document,
}

#[derive(Deserialize, Serialize)]
pub struct Dataset {
    pub name: String,
    pub parameters: ParameterSpace,
    /// The dataset itself, or the materializer's input if there is one.
    pub files: Vec<DatasetFile>,
    pub download: Option<Download>,
    pub materializer: Option<Worker>,
    pub checks: Checks,
}

#[derive(Deserialize, Serialize)]
pub struct Problem {
    pub name: String,
    pub parameters: ParameterSpace,
    pub evaluator: Worker,
    /// Computes further fields of the dataset.
    pub deriver: Option<Worker>,
    /// The fields and files that only the evaluator gets.
    pub hidden: Vec<String>,
    pub result_checks: Checks,
    pub metrics_checks: Checks,
    pub semantics: Option<Object>,
    pub ranking: Option<Ranking>,
    /// Positions in [`Benchmark::datasets`].
    pub datasets: Vec<usize>,
}

#[derive(Deserialize, Serialize)]
pub struct Implementation {
    pub name: String,
    pub parameters: ParameterSpace,
    pub worker: Worker,
    pub settings: Settings,
    pub reuse_setup: bool,
    /// The control of each point, for a solver that must restart.
    pub curve: Vec<Object>,
    /// Positions in [`Benchmark::problems`].
    pub problems: Vec<usize>,
}

impl Implementation {
    /// The keys of its `curve`, which every point has.
    pub fn curve_keys(&self) -> impl Iterator<Item = &str> {
        self.curve.iter().take(1).flat_map(Object::keys).map(String::as_str)
    }
}

/// What judges the content that one role writes.
#[derive(Deserialize, Serialize)]
pub struct Checks {
    pub role: Role,
    pub schema: Option<Schema>,
    pub validators: Vec<PluginChoice>,
}

impl Checks {
    pub const NONE_FOR_DATASET: Self =
        Self { role: Role::DatasetMaterializer, schema: None, validators: Vec::new() };
}

#[derive(Deserialize, Serialize)]
pub struct Schema {
    pub key: Key,
    /// The path as the manifest spells it, unless the schema is inline.
    pub path: Option<String>,
    pub value: Value,
}

/// The metric that ranks a problem's results.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Ranking {
    pub metric: String,
    pub direction: Direction,
    pub target: Option<f64>,
}

impl Ranking {
    /// No real measure of quality is this large, whichever way is better.
    pub fn is_divergent(value: f64) -> bool {
        value.is_nan() || value.abs() >= 1e100
    }

    /// Whether `value` counts as solved, if there is a target.
    pub fn reaches(&self, value: f64) -> Option<bool> {
        self.target.map(|target| match self.direction {
            _ if Self::is_divergent(value) => false,
            Direction::Minimize => value <= target,
            Direction::Maximize => value >= target,
        })
    }
}

impl Benchmark {
    /// Of all that the manifest says, apart from `keep_results`, which changes no figure.
    pub fn digest(&self) -> metewand_protocol::Digest {
        let mut rest = self.document.value.clone();
        let run = rest.as_object_mut().and_then(|keys| keys.remove("run"));
        let mut run = run.and_then(|run| run.as_object().cloned()).unwrap_or_default();
        run.remove("keep_results");
        crate::record::identity(&(rest, run))
    }

    /// The cores that each job needs.
    pub fn most_threads(&self) -> usize {
        self.implementations
            .iter()
            .map(|implementation| implementation.settings.threads)
            .max()
            .unwrap_or(1)
    }

    /// Reads the manifest at `path`, which is the file or its folder.
    pub fn load(path: &Path, overrides: &[Override]) -> Result<Self, WrongManifest> {
        let (benchmark, mistakes) = Self::load_despite_mistakes(path, overrides)?;
        benchmark.document.refuse_any(mistakes)?;
        Ok(benchmark)
    }

    /// For `check`, which goes on to look at the parts that the mistakes do not concern.
    pub fn load_despite_mistakes(
        path: &Path,
        overrides: &[Override],
    ) -> Result<(Self, Vec<Mistake>), WrongManifest> {
        let mut document = Document::read(&locate(path))?;
        document.apply(overrides)?;
        let (syntax, of_shape) = shape::check(&document)?;
        let (benchmark, mut mistakes) = resolve::benchmark(syntax, document)?;
        recipients::check(&benchmark, &mut mistakes);
        // What is missing only because it was set aside is no mistake of its own.
        mistakes.retain(|mistake| {
            !of_shape.iter().any(|other| other.key.parts().starts_with(mistake.key.parts()))
        });
        Ok((benchmark, [of_shape, mistakes].concat()))
    }
}

/// The manifest file that a command-line `PATH` stands for.
pub fn locate(path: &Path) -> PathBuf {
    if path == Path::new(".") {
        PathBuf::from(FILE_NAME)
    } else if path.is_dir() {
        path.join(FILE_NAME)
    } else {
        path.to_owned()
    }
}
