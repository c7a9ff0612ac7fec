//! The worker that stands for a `program`. It is this same binary, started by the host under a
//! hidden command, and it runs the executable once for each attempt.

mod execution;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use metewand_protocol::json::Object;
use metewand_protocol::*;
use metewand_runtime::worker_sdk::custom::{Call, Served, serve_inherited};
use metewand_runtime::worker_sdk::{WorkerError, WorkerResult};
use serde::{Deserialize, Serialize};
use serde_json::json;
use walkdir::WalkDir;

use crate::manifest::{Program, placeholders};
use crate::system::OutputFolder;
use execution::Ran;

/// The hidden command's name.
pub const COMMAND: &str = "serve-program";
const STDOUT: &str = "stdout";
const MANIFEST: &str = ".result.json";
/// The media type of a file that repeats a field, with the types that only a function restores.
const TYPED: &str = "application/vnd.metewand.typed+json";

/// The hidden command's argument, as JSON.
#[derive(Deserialize, Serialize)]
pub struct Brief {
    pub program: Program,
    pub threads: usize,
    pub timeout: Option<std::time::Duration>,
}

/// `own` is a folder for the program's output, apart from its `TMPDIR`.
pub fn serve(brief: &str, own: &Path) -> anyhow::Result<()> {
    crate::system::adopt_orphans();
    let mut adapter = Adapter {
        brief: serde_json::from_str(brief)?,
        result: OutputFolder::at(own.join("result")),
        stdout: own.join(STDOUT),
        setup: OutputFolder::at(own.join("setup")),
        dataset: None,
        state: State::Idle,
    };
    Ok(serve_inherited(&mut adapter)?)
}

struct Adapter {
    brief: Brief,
    /// Where the program writes. `snapshot` moves its files on from there.
    result: OutputFolder,
    stdout: PathBuf,
    setup: OutputFolder,
    /// The last dataset's folder, and what `{dataset}` stands for in it.
    dataset: Option<(String, String)>,
    state: State,
}

#[derive(Default)]
enum State {
    #[default]
    Idle,
    Prepared {
        arguments: Vec<String>,
        stdin: Stdio,
        stdout: File,
    },
    Finished(Ran),
}

impl Served for Adapter {
    const ROLE: Role = Role::Implementation;

    fn capabilities(&mut self) -> Vec<Capability> {
        use Capability::{Arguments, Context, ExactNumbers, OneShot, Stepping};
        [OneShot, Stepping, Context, Arguments, ExactNumbers]
            .into_iter()
            .chain(self.brief.program.setup.as_ref().map(|_| Capability::Setup))
            .collect()
    }

    fn dispatch(&mut self, call: Call) -> WorkerResult<()> {
        match call.method {
            "arguments" => call.answer(|ArgumentsRequest {}| {
                Ok(ArgumentsResponse {
                    setup: self.brief.program.setup.as_ref().map(placeholders::named),
                    ..ArgumentsResponse::default()
                })
            }),
            "setup" => call.answer(|SetupRequest(request)| self.set_up(&request)),
            "prepare" => call.answer(|request| self.prepare(&request)),
            "advance" => call.answer(|AdvanceRequest { .. }| self.advance()),
            "snapshot" => call
                .answer(|request: SnapshotRequest| self.snapshot(Path::new(&request.result_dir))),
            "reset" => call.answer(|ResetRequest {}| self.reset()),
            _ => call.unsupported(),
        }
    }
}

impl Adapter {
    fn set_up(&mut self, request: &PrepareRequest) -> WorkerResult<EmptyResponse> {
        self.setup.empty()?;
        let arguments =
            self.arguments(&self.brief.program.setup.clone().unwrap_or_default(), request)?;
        execution::run(&arguments, Stdio::null(), std::io::stderr().into(), &[0])?;
        Ok(EmptyResponse {})
    }

    fn prepare(&mut self, request: &PrepareRequest) -> WorkerResult<EmptyResponse> {
        self.result.empty()?;
        let Program { arguments, stdin, .. } = self.brief.program.clone();
        let stdin = match stdin {
            Some(template) => open_stdin(&self.arguments(&[template], request)?.concat())?.into(),
            None => Stdio::null(),
        };
        self.state = State::Prepared {
            arguments: self.arguments(&arguments, request)?,
            stdin,
            stdout: File::create(&self.stdout)?,
        };
        Ok(EmptyResponse {})
    }

    fn advance(&mut self) -> WorkerResult<AdvanceResponse> {
        let State::Prepared { arguments, stdin, stdout } = std::mem::take(&mut self.state) else {
            return Err(out_of_order());
        };
        let ran = execution::run(&arguments, stdin, stdout.into(), &self.brief.program.exit_codes);
        if ran.is_err() {
            // It will be no result, and may say what went wrong.
            std::io::copy(&mut File::open(&self.stdout)?, &mut std::io::stderr())?;
        }
        let ran = ran?.with_strays(self.brief.timeout);
        self.state = State::Finished(ran);
        Ok(AdvanceResponse {
            steps_done: 1,
            finished: true,
            implementation_time_ns: ran.time.as_nanos().try_into().ok(),
            calls: None,
        })
    }

    fn snapshot(&mut self, to: &Path) -> WorkerResult<SnapshotResponse> {
        let State::Finished(ran) = self.state else { return Err(out_of_order()) };
        let mut files = vec![move_file(&self.stdout, to, STDOUT)?];
        for entry in WalkDir::new(self.result.path()).min_depth(1) {
            let entry = entry.map_err(std::io::Error::from)?;
            let name = entry
                .path()
                .strip_prefix(self.result.path())
                .unwrap_or(entry.path())
                .to_string_lossy();
            if !entry.file_type().is_dir() {
                let refuse = |why| {
                    Err(WorkerError::operation_failed(format!(
                        "the program left `{name}` in {{result}}, {why}"
                    )))
                };
                match &*name {
                    STDOUT | MANIFEST => return refuse("and that name is taken"),
                    _ if !entry.file_type().is_file() => {
                        return refuse("which is not a regular file");
                    }
                    _ => files.push(move_file(entry.path(), to, &name)?),
                }
            }
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        fs::write(
            to.join(MANIFEST),
            ResultEnvelope { data: Object::new(), files, schema: None }.to_bytes()?,
        )?;
        Ok(SnapshotResponse {
            result: ManifestRef { manifest: MANIFEST.to_owned() },
            statistics: ran.statistics(),
        })
    }

    /// Whatever the program left running would compete with the next attempt. The host ends it
    /// along with this process.
    fn reset(&mut self) -> WorkerResult<EmptyResponse> {
        if execution::has_strays() {
            Err(WorkerError::new(
                FailureCode::UnsupportedOperation,
                "the program left processes running",
            ))
        } else {
            Ok(EmptyResponse {})
        }
    }

    fn arguments(
        &mut self,
        template: &[String],
        request: &PrepareRequest,
    ) -> WorkerResult<Vec<String>> {
        let context = request.context.clone().unwrap_or_default();
        let dataset = self.dataset(
            &request.dataset_dir,
            context.dataset_manifest.as_deref().unwrap_or_default(),
        )?;
        let built_in = json!({"dataset": dataset, "dataset_dir": request.dataset_dir, "result": self.result.path(), "setup": self.setup.path(), "seed": request.implementation_seed, "threads": self.brief.threads});
        let exact: Vec<Object> = (context.exact.iter().flatten())
            .filter_map(|(_, text)| serde_json::from_str(text.as_str()?).ok())
            .collect();
        let sources = [&request.implementation_parameters, &request.problem_parameters];
        // The manifest's check has made sure that no name has two sources.
        let sources =
            exact.iter().chain(sources).chain(&context.control).chain(built_in.as_object());
        let value_of = |name: &str| sources.clone().find_map(|source| source.get(name));
        Ok(template.iter().map(|argument| placeholders::fill(argument, value_of)).collect())
    }

    /// The file if there is just one, else the folder.
    fn dataset(&mut self, dir: &str, manifest: &str) -> WorkerResult<String> {
        if self.dataset.as_ref().is_none_or(|(known, _)| known != dir) {
            let mut files =
                DatasetManifest::parse(&fs::read(Path::new(dir).join(manifest))?)?.files;
            files.retain(|file| file.media_type != TYPED);
            let path = match &files[..] {
                [only] => format!("{dir}/{}", only.path),
                _ => dir.to_owned(),
            };
            self.dataset = Some((dir.to_owned(), path));
        }
        Ok(self.dataset.iter().map(|(_, path)| path.as_str()).collect())
    }
}

fn open_stdin(path: &str) -> WorkerResult<File> {
    let refuse = |why| WorkerError::operation_failed(format!("`stdin` is `{path}`, {why}"));
    let file =
        File::open(path).map_err(|error| refuse(format!("which cannot be read: {error}")))?;
    if file.metadata()?.is_dir() {
        return Err(refuse(
            "a folder; name one file, as in \"{dataset_dir}/input.txt\"".to_owned(),
        ));
    }
    Ok(file)
}

fn move_file(from: &Path, to: &Path, name: &str) -> WorkerResult<FileEntry> {
    let (path, target) = (name.parse()?, to.join(name));
    if let Some((folder, _)) = name.rsplit_once('/') {
        fs::create_dir_all(to.join(folder))?;
    }
    fs::rename(from, &target)?;
    let (sha256, size_bytes) = Digest::of_reader(File::open(&target)?)?;
    Ok(FileEntry {
        path,
        sha256,
        size_bytes,
        media_type: "application/octet-stream".to_owned(),
        representation: None,
    })
}

fn out_of_order() -> WorkerError {
    WorkerError::new(FailureCode::InvalidRequest, "the order is `prepare`, `advance`, `snapshot`")
}
