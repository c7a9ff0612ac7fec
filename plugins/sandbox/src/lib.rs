//! The launcher `sandbox`, for other people's code: no network, no other processes, and of the
//! file system only the system's programs and the worker's own folders.

mod mounts;

use std::path::PathBuf;
use std::process::{Command, Stdio};

use metewand_plugin_api::{Catalog, Error, Launch, Launcher, Process, Result, Setup, local};
use serde::Deserialize;

use mounts::{Access, Mounts};

/// Without its own session, a worker could type into the user's terminal. Run by root,
/// bubblewrap keeps all capabilities unless told otherwise.
const CONFINEMENT: [&str; 5] =
    ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"];

pub fn catalog() -> Catalog {
    Catalog::new(env!("CARGO_PKG_VERSION")).launcher("sandbox", Sandbox::new)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    #[serde(default)]
    read_only: Vec<PathBuf>,
    #[serde(default)]
    writable: Vec<PathBuf>,
}

struct Sandbox {
    bubblewrap: PathBuf,
    /// What the manifest lets every worker see.
    granted: Vec<(PathBuf, Access)>,
}

impl Sandbox {
    fn new(setup: &Setup) -> Result<Self> {
        let Options { read_only, writable } = setup.options()?;
        let paths = read_only
            .into_iter()
            .map(|path| (path, Access::Read))
            .chain(writable.into_iter().map(|path| (path, Access::Write)));
        let granted =
            paths.map(|(path, access)| match setup.benchmark_dir.join(&path).canonicalize() {
                Ok(found) => Ok((found, access)),
                Err(error) => {
                    Err(Error::misconfigured(format!("cannot share {}: {error}", path.display())))
                }
            });
        let sandbox = Self {
            granted: granted.collect::<Result<_>>()?,
            bubblewrap: which::which("bwrap").map_err(|_| {
                Error::new("`bwrap` is not on the PATH; install the package bubblewrap")
            })?,
        };
        sandbox.try_out()?;
        Ok(sandbox)
    }

    fn try_out(&self) -> Result<()> {
        let tried = Command::new(&self.bubblewrap)
            .args(CONFINEMENT)
            .args(Mounts::system().arguments())
            .args(["/bin/sh", "-c", ""])
            .stdin(Stdio::null())
            .output()?;
        if tried.status.success() {
            return Ok(());
        }
        let said = String::from_utf8_lossy(&tried.stderr);
        Err(Error::new(format!(
            "bubblewrap does not work here ({}); it needs unprivileged user namespaces",
            said.trim()
        )))
    }
}

impl Launcher for Sandbox {
    fn launch(&self, mut launch: Launch) -> Result<Box<dyn Process>> {
        let mut mounts = Mounts::system();
        mounts.add(launch.read_only.iter().chain([&launch.working_dir]), Access::Read);
        if launch.writable.iter().any(|folder| launch.working_dir.starts_with(folder)) {
            mounts.add([&launch.working_dir], Access::Write);
        }
        mounts.add(&launch.writable, Access::Write);
        // A shared folder does not show the private ones within it, but may itself be one.
        mounts.extend(&self.granted);
        mounts.hide(&launch.private);
        mounts.extend(&self.granted);

        let program = [self.bubblewrap.to_string_lossy().into_owned()]
            .into_iter()
            .chain(CONFINEMENT.map(str::to_owned));
        let start = [
            "--chdir".to_owned(),
            launch.working_dir.to_string_lossy().into_owned(),
            "--".to_owned(),
        ];
        launch.command.splice(..0, program.chain(mounts.arguments()).chain(start));
        local::spawn(launch)
    }
}
