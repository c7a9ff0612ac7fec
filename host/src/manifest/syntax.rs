//! The keys of the manifest, exactly as users write them. The doc comments become the
//! descriptions in the manifest's JSON Schema.

use std::collections::BTreeMap;

use metewand_protocol::json::Object;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A Metewand benchmark.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Manifest {
    /// The benchmark's name.
    pub name: String,
    /// Globs of the files that every worker needs.
    #[serde(default)]
    pub sources: Vec<String>,
    /// The inputs, by name.
    pub datasets: BTreeMap<String, Dataset>,
    /// The tasks, by name.
    pub problems: BTreeMap<String, Problem>,
    /// The contestants, by name.
    pub implementations: BTreeMap<String, Implementation>,
    /// Sets of installed packages for workers to run in, by name.
    #[serde(default)]
    pub environments: BTreeMap<String, Environment>,
    #[serde(default)]
    pub plugins: Plugins,
    #[serde(default)]
    pub run: Run,
    #[serde(default)]
    pub slurm: Slurm,
}

/// How `host run --slurm` submits.
#[derive(Deserialize, JsonSchema, Serialize)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct Slurm {
    pub partition: Option<String>,
    pub account: Option<String>,
    /// The limit on each task, as `sbatch --time` takes it.
    pub time: Option<String>,
    /// The most tasks to divide the work among.
    #[schemars(range(min = 1, max = MOST))]
    pub shards: usize,
    /// Further arguments of `sbatch`.
    pub sbatch: Vec<String>,
}

impl Default for Slurm {
    fn default() -> Self {
        Self { partition: None, account: None, time: None, shards: 10, sbatch: Vec::new() }
    }
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Dataset {
    /// Globs of existing files: the dataset itself, or the materializer's input.
    #[serde(default)]
    pub files: Vec<String>,
    pub source: Option<Source>,
    /// JSON Schema for the dataset manifest.
    pub schema: Option<SchemaSource>,
    /// How long the materializer may take, such as "90s".
    pub timeout: Option<String>,
    #[serde(flatten)]
    pub worker: Worker,
    #[serde(flatten)]
    pub parameters: Parameters,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Problem {
    /// The worker that judges each result.
    pub evaluator: Untimed,
    /// A materializer that computes further fields from the dataset and the problem's parameters.
    pub derive: Option<Untimed>,
    /// The fields or files that only the evaluator gets.
    #[serde(default)]
    pub hidden: Vec<String>,
    /// JSON Schema for a result's data.
    pub result_schema: Option<SchemaSource>,
    /// JSON Schema for the metrics.
    pub metrics_schema: Option<SchemaSource>,
    /// Rules handed to the evaluator.
    pub semantics: Option<Object>,
    /// The metric that ranks results.
    pub metric: Option<String>,
    /// Whether a lower or a higher metric is better.
    pub direction: Option<Direction>,
    /// The value of the metric that counts as solved.
    pub target: Option<f64>,
    /// Validators for this problem's results and metrics.
    pub validators: Option<Vec<Plugin>>,
    /// The datasets that this problem is posed on. By default, all.
    pub datasets: Option<Vec<String>>,
    #[serde(flatten)]
    pub parameters: Parameters,
}

/// A file to download once: the dataset itself, or the materializer's input.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Source {
    pub url: String,
    pub sha256: String,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Environment {
    /// An existing interpreter. With `pip`, the one to base the environment on.
    pub python: Option<String>,
    /// Requirements to install with uv.
    #[serde(default)]
    pub pip: Vec<String>,
    /// Packages to install from conda-forge.
    #[serde(default)]
    pub conda: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Untimed {
    /// How long one request may take, such as "90s".
    pub timeout: Option<String>,
    #[serde(flatten)]
    pub worker: Worker,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Implementation {
    /// The problems that this implementation solves. By default, all.
    pub problems: Option<Vec<String>>,
    /// Settings of [run] for this implementation alone.
    #[serde(default)]
    pub run: OwnRun,
    /// Run `setup` once for each distinct value of the arguments that it names.
    #[serde(default)]
    pub reuse_setup: bool,
    /// For a solver that must restart, a list of each control's values, one for each point.
    #[serde(default)]
    pub curve: BTreeMap<String, Vec<Value>>,
    #[serde(flatten)]
    pub solving: Solving,
    #[serde(flatten)]
    pub worker: Worker,
    #[serde(flatten)]
    pub parameters: Parameters,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct Solving {
    /// An unmodified executable, with its arguments. No shell.
    #[schemars(length(min = 1))]
    pub program: Option<Vec<String>>,
    /// A file for the program's standard input, with placeholders, such as "{dataset}".
    pub stdin: Option<String>,
    /// The exit statuses with which `program` has succeeded. Default: [0].
    #[schemars(length(min = 1), inner(range(min = 0, max = 255)))]
    pub exit_codes: Option<Vec<i32>>,
    /// What runs during preparation: "file:name" for a function, arguments for a program.
    #[serde(default)]
    #[schemars(with = "Option<Vec<String>>", length(min = 1), extend("type" = ["string", "array"]))]
    pub setup: Option<Setup>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Setup {
    Function(String),
    Program(Vec<String>),
}

#[derive(Default, Deserialize, JsonSchema, PartialEq)]
pub struct Worker {
    /// A Python or R function, as "file:name".
    pub function: Option<String>,
    /// One of [environments].
    pub environment: Option<String>,
    /// A program that speaks the worker protocol, with its arguments. No shell.
    #[schemars(length(min = 1))]
    pub command: Option<Vec<String>>,
    /// Globs of the files that this worker needs.
    #[serde(default)]
    pub sources: Vec<String>,
    /// Globs of files outside the benchmark that it reads in place. Under --reuse, a change has it measured again.
    #[serde(default)]
    pub inputs: Vec<String>,
    /// A command that builds the worker, in a copy of its sources.
    #[schemars(length(min = 1))]
    pub build: Option<Vec<String>>,
    /// Environment variables to set.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Environment variables to take from the caller. Their values are never stored.
    #[serde(default)]
    pub pass_env: Vec<String>,
    /// The launcher for this worker alone.
    pub launcher: Option<Plugin>,
    /// The transport for this worker alone.
    pub transport: Option<Plugin>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Parameters {
    /// Values passed as written.
    #[serde(default)]
    pub parameters: Object,
    /// A list for each key, expanded to every combination.
    #[serde(default)]
    pub grid: BTreeMap<String, Vec<Value>>,
    /// Tables of values that go together.
    #[schemars(length(min = 1))]
    pub cases: Option<Vec<Object>>,
}

/// Whose result files are stored: no point's, those of a curve's last point, or every point's.
#[derive(
    Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq, PartialOrd, Serialize,
)]
#[serde(rename_all = "snake_case")]
pub enum KeepResults {
    None,
    #[default]
    Last,
    All,
}

impl KeepResults {
    /// How many points of an attempt keep their files, counted from its end.
    pub fn most_points(self) -> u32 {
        match self {
            Self::None => 0,
            Self::Last => 1,
            Self::All => u32::MAX,
        }
    }
}

/// How attempts are run.
#[derive(Default, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Run {
    /// The root of all seeds. Default: 0.
    pub seed: Option<u64>,
    /// Distinct seeds for each configuration. Default: 1.
    #[schemars(range(min = 1, max = MOST))]
    pub seeds: Option<u32>,
    /// Attempts at once, each on its own cores. Default: 1.
    #[schemars(range(min = 1, max = MOST))]
    pub jobs: Option<usize>,
    /// What the clock covers. Default: "execute_only".
    pub timing: Option<Timing>,
    /// How long a worker may take to start and answer `hello`. Default: "60s".
    pub handshake_timeout: Option<String>,
    /// What the whole run may spend on further rounds, and on repeating shared set-ups. Default: "10s".
    pub time_budget: Option<String>,
    /// With true, as --reuse. With false, always measure again, however long that takes.
    pub reuse: Option<bool>,
    /// Which result files are stored. Default: "last".
    pub keep_results: Option<KeepResults>,
    #[serde(flatten)]
    pub settings: Settings,
}

#[derive(Default, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct OwnRun {
    #[serde(flatten)]
    pub settings: Settings,
}

/// Keeps every count within its integer type.
const MOST: u32 = 1_000_000_000;

#[derive(Default, Deserialize, JsonSchema)]
pub struct Settings {
    /// Attempts for each configuration and seed. Default: five, then more until the ratios are precise.
    #[schemars(range(min = 1, max = MOST))]
    pub repetitions: Option<u32>,
    /// Unrecorded executions before a configuration's first attempt in each process. Default: 0.
    #[schemars(range(max = MOST))]
    pub warmup: Option<u32>,
    /// The limit on preparation, and again on execution, such as "90s". Default: none.
    pub timeout: Option<String>,
    /// The cores that an implementation may use, or "all". Default: 1.
    #[serde(default)]
    #[schemars(extend("type" = ["integer", "string"]))]
    pub threads: Option<Value>,
    /// The limit on an implementation with all its children, such as "4GiB". Default: none.
    pub memory: Option<String>,
    /// The solving time after which a curve ends. Default: "10s".
    pub max_time: Option<String>,
    /// The steps after which a curve ends. Default: no limit.
    #[schemars(range(min = 1))]
    pub max_steps: Option<u64>,
    /// Keep a process whose `reset` succeeded. Default: true.
    pub reuse_workers: Option<bool>,
}

/// The plugins for all roles, and for each.
#[derive(Default, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Plugins {
    #[serde(flatten)]
    pub all: PluginSet,
    #[serde(default)]
    pub dataset: RolePlugins,
    #[serde(default)]
    pub implementation: RolePlugins,
    #[serde(default)]
    pub evaluator: RolePlugins,
}

/// The plugins for one role.
#[derive(Default, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct RolePlugins {
    #[serde(flatten)]
    pub set: PluginSet,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct PluginSet {
    /// Where and how a worker's process runs. Default: "local".
    pub launcher: Option<Plugin>,
    /// How messages reach a worker. Default: "pipe".
    pub transport: Option<Plugin>,
    /// What judges the content that workers write. Default: ["schema"].
    pub validators: Option<Vec<Plugin>>,
}

#[derive(Deserialize, PartialEq)]
#[serde(untagged)]
pub enum Plugin {
    Name(String),
    Table(PluginTable),
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[schemars(deny_unknown_fields, extend("type" = ["string", "object"]))]
pub struct PluginTable {
    /// The plugin's name.
    pub name: Option<String>,
    /// A shared library that holds the plugin.
    pub path: Option<String>,
    /// The digest that the library must have.
    pub sha256: Option<String>,
    /// The plugin's own settings.
    #[serde(default)]
    pub options: Object,
}

// One schema with two types, where the derive would give an `anyOf` that hides which key is wrong.
impl JsonSchema for Plugin {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Plugin".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        PluginTable::json_schema(generator)
    }
}

#[derive(Deserialize, JsonSchema)]
#[schemars(transform = path_or_table)]
#[serde(untagged)]
pub enum SchemaSource {
    Path(String),
    Inline(Object),
}

fn path_or_table(schema: &mut Schema) {
    *schema = json_schema!({"type": ["string", "object"]});
}

#[derive(
    Clone, Copy, Debug, Default, Deserialize, Eq, JsonSchema, PartialEq, Serialize, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Direction {
    #[default]
    Minimize,
    Maximize,
}

#[derive(
    Clone, Copy, Debug, Default, Deserialize, Eq, JsonSchema, PartialEq, Serialize, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Timing {
    #[default]
    ExecuteOnly,
    PrepareAndExecute,
    ColdEndToEnd,
}
