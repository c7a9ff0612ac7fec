//! A Python interpreter, as it describes itself.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The first entry of `sys.path` is the current folder, which a worker does not share.
const PROBE: &str = "import sys; print(sys.executable, sys.prefix, sys.base_prefix, *sys.path[1:], sep='\\0', end='')";

#[derive(Clone)]
pub struct Python {
    /// A virtual environment's own path, not the target of its link.
    pub executable: PathBuf,
    prefixes: Vec<PathBuf>,
    /// Where it finds modules.
    pub path: Vec<PathBuf>,
}

impl Python {
    /// `program` may be a shim of pyenv or the like. Those are slow, and choose by the caller's
    /// variables and by files in `dir`, neither of which a worker has.
    pub fn ask(program: &Path, dir: &Path) -> Option<Self> {
        let output = Command::new(program)
            .args(["-E", "-c", PROBE])
            .current_dir(dir)
            .stdin(Stdio::null())
            .output()
            .ok()?;
        let text = String::from_utf8(output.stdout).ok()?;
        let mut paths = text.split('\0').map(PathBuf::from);
        Some(Self {
            executable: paths.next().filter(|path| path.is_file())?,
            prefixes: paths.by_ref().take(2).collect(),
            path: paths.collect(),
        })
    }

    /// What it cannot run without. Not all of a prefix, which may be `~/.local`.
    pub fn needs(&self) -> impl Iterator<Item = PathBuf> {
        let links = std::iter::successors(Some(self.executable.clone()), |path| {
            Some(path.parent()?.join(path.read_link().ok()?))
        });
        let linked = links.take(8).filter_map(|path| Some(path.parent()?.parent()?.to_owned()));
        let parts =
            self.prefixes.iter().cloned().chain(linked).flat_map(|prefix| {
                ["bin", "lib", "lib64", "pyvenv.cfg"].map(|part| prefix.join(part))
            });
        parts.chain(self.path.iter().cloned())
    }
}

pub fn is_python(program: &Path) -> bool {
    let version = program.file_name().and_then(|name| name.to_str()?.strip_prefix("python"));
    version.is_some_and(|version| version.chars().all(|c| c.is_ascii_digit() || c == '.'))
}
