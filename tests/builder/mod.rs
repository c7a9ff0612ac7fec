//! Writes a benchmark in a temporary folder and runs the real binary on it.

mod folder;
mod journal;
mod manifest;
mod process;
mod reruns;
mod results;
mod store;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tempfile::TempDir;

pub use folder::{files_below, repository, rewrite_unseen, sha256, write_script};
pub use manifest::{Plugins, library};
pub use process::{Running, wait_until};
pub use results::{Run, assert_has, assert_mentions, column, number, text};

/// Runs a test with the built-in plugins, and again with their shared libraries.
pub fn both_ways(test: impl Fn(&Bench)) {
    for plugins in [Plugins::BuiltIn, Plugins::Shared] {
        eprintln!("plugins: {plugins:?}");
        test(&Bench::new(plugins));
    }
}

pub struct Bench {
    pub plugins: Plugins,
    /// Holds the manifest and `worker.py`, and is the current folder of each command.
    pub dir: PathBuf,
    home: TempDir,
}

impl Bench {
    pub fn new(plugins: Plugins) -> Self {
        let home = tempfile::tempdir().unwrap();
        let dir = home.path().canonicalize().unwrap().join("my bénchmark");
        fs::create_dir(&dir).unwrap();
        fs::create_dir(home.path().join("tmp")).unwrap();
        let bench = Self { plugins, dir, home };
        bench.copy("tests/worker.py", "worker.py");
        bench
    }

    /// The HOME of the host and its workers. Its `tmp` is the host's TMPDIR.
    pub fn home(&self) -> &Path {
        self.home.path()
    }

    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.place(name), content).unwrap();
    }

    /// Copies the files of one of the repository's folders beside the manifest.
    pub fn copy_folder(&self, folder: &str) {
        let folder = repository().join(folder);
        for file in files_below(&folder) {
            let name = file.strip_prefix(&folder).unwrap().to_str().unwrap();
            if !name.starts_with('.') {
                self.copy(&file, name);
            }
        }
    }

    fn copy(&self, source: impl AsRef<Path>, name: &str) {
        fs::copy(repository().join(source), self.place(name)).unwrap();
    }

    fn place(&self, name: &str) -> PathBuf {
        let path = self.dir.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    /// Writes a manifest, supplying what it leaves out: a name, one each of dataset, problem and
    /// implementation, `worker.py` as each command, a single repetition, and `reuse = true`.
    pub fn write(&self, manifest: &str) {
        self.write_verbatim(&manifest::complete(manifest));
    }

    /// Writes a manifest with nothing added but a last table, `[plugins]`.
    pub fn write_verbatim(&self, manifest: &str) {
        self.file("metewand.toml", format!("{manifest}\n{}", self.plugins.table()));
    }

    /// Writes a manifest and runs it. The run must end with this exit status.
    #[track_caller]
    pub fn run(&self, manifest: &str, status: i32) -> Run {
        self.write(manifest);
        self.finish(self.start(&["host", "run"]), status)
    }

    /// Starts a run, and returns once a worker has had this many requests of `method`.
    pub fn run_until(&self, manifest: &str, method: &str, count: usize) -> Running {
        self.write(manifest);
        let mut running = self.start(&["host", "run"]);
        wait_until(method, || {
            running.assert_alive();
            self.asked(method).len() >= count
        });
        running
    }

    /// Waits for a run, which must leave no process behind, and exports its rows.
    #[track_caller]
    pub fn finish(&self, running: Running, status: i32) -> Run {
        let output = running.wait(status);
        assert!(!self.has_live_worker(), "a process outlived the run");
        Run { output, rows: self.export(&[]) }
    }

    pub fn export(&self, options: &[&str]) -> Vec<Value> {
        let output = self.start(&[&["export", "--format", "jsonl"], options].concat()).wait(0);
        output.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The document that a successful command prints with `--output json`.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        self.start(&[arguments, &["--output", "json"]].concat()).wait(0).json()
    }

    pub fn explain(&self, row: &Value) -> Value {
        self.json(&["explain", text(&row["attempt_id"])])
    }

    pub fn explain_in_words(&self, row: &Value) -> String {
        self.start(&["explain", text(&row["attempt_id"])]).wait(0).stdout
    }
}
