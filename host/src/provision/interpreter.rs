//! A Python or R interpreter, as it describes itself.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::probe::Probe;
use crate::worker::variables::{Variables, paths_in};

/// The first entry of `sys.path` is the current folder, which a worker does not share. The user's
/// own packages are named apart, since a sandbox shows them only once they are known.
const PYTHON_PROBE: &str = "import site, sys
own = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
print(sys.executable, sys.prefix, sys.base_prefix, *sys.path[1:], *own, sep='\\n')";
const R_PROBE: &str =
    "writeLines(c(R.home(), .libPaths(), path.expand(Sys.getenv('R_LIBS_USER'))))";

#[derive(Clone)]
pub struct Interpreter {
    /// A virtual environment's own path, not the target of its link.
    pub executable: PathBuf,
    /// The folders that hold it and its own libraries.
    home: Vec<PathBuf>,
    /// Where it finds packages.
    pub path: Vec<PathBuf>,
}

impl Interpreter {
    /// Asks `program`, which is R if it is named `Rscript` and otherwise Python.
    pub fn ask(program: &Path, variables: &Variables, probe: Probe) -> Option<Self> {
        let (is_r, name) = (program.ends_with("Rscript"), program.to_str()?);
        let command: &[&str] = match is_r {
            true => &[name, "--vanilla", "--default-packages=NULL", "-e", R_PROBE],
            false => &[name, "-c", PYTHON_PROBE],
        };
        let mut needs = installation(program);
        needs.extend(
            ["LD_LIBRARY_PATH", "PYTHONHOME"].iter().flat_map(|it| paths_in(variables, it)),
        );
        let mut variables = variables.clone();
        // R needs a folder that it can write to.
        let temporary = is_r.then(tempfile::tempdir).transpose().ok()?;
        let writable = Vec::from_iter(temporary.iter().map(|folder| folder.path().to_owned()));
        variables.extend(writable.iter().map(|it| ("TMPDIR".to_owned(), it.display().to_string())));
        let printed = probe.output(command, variables, needs, writable)?;
        let mut paths = printed.lines().map(PathBuf::from);
        let (executable, home) = match is_r {
            true => (program.to_owned(), Vec::from_iter(paths.next())),
            false => (
                paths.next().filter(|path| path.is_file())?,
                paths.by_ref().take(2).flat_map(parts_of).collect(),
            ),
        };
        let mut path: Vec<_> = paths.filter(|path| path.is_absolute()).collect();
        if probe.sandbox().is_some() {
            // Python passes over the folders that the sandbox does not show yet.
            path.extend(path.clone().iter().flat_map(|folder| named_in_pth_files(folder)));
        }
        Some(Self { home: [home, installation(&executable)].concat(), executable, path })
    }

    /// The folders whose packages it can load, apart from Python's standard library, which
    /// changes only with the interpreter. Conda's records name all else in its environments.
    pub fn package_folders(&self) -> impl Iterator<Item = PathBuf> {
        let is_standard =
            |folder: &&PathBuf| folder.join("os.py").exists() || folder.ends_with("lib-dynload");
        let records = self.executable.ancestors().nth(2).map(|prefix| prefix.join("conda-meta"));
        self.path.iter().filter(move |folder| !is_standard(folder)).cloned().chain(records)
    }

    /// What it cannot run without.
    pub fn needs(&self) -> impl Iterator<Item = PathBuf> {
        self.home.iter().chain(&self.path).cloned()
    }
}

/// Not all of a prefix, which may be `~/.local`.
fn parts_of(prefix: PathBuf) -> [PathBuf; 4] {
    ["bin", "lib", "lib64", "pyvenv.cfg"].map(|part| prefix.join(part))
}

/// The parts of each prefix that `program` leads to, by links or as a virtual environment's base.
pub fn installation(program: &Path) -> Vec<PathBuf> {
    let config = fs::read_to_string(program.with_file_name("../pyvenv.cfg")).unwrap_or_default();
    let base = config
        .lines()
        .find_map(|line| Some(Path::new(line.strip_prefix("home = ")?).join("python")));
    let links = std::iter::successors(Some(program.to_owned()), |path| {
        Some(path.parent()?.join(path.read_link().ok()?))
    });
    let prefixes =
        links.take(8).chain(base).filter_map(|path| Some(path.parent()?.parent()?.to_owned()));
    prefixes.flat_map(parts_of).chain([program.to_owned()]).collect()
}

fn named_in_pth_files(folder: &Path) -> Vec<PathBuf> {
    let files = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let files = files.filter(|file| file.extension().is_some_and(|extension| extension == "pth"));
    let text = files.flat_map(fs::read_to_string).collect::<Vec<_>>().join("\n");
    text.lines().filter_map(|line| folder.join(line.trim_end()).canonicalize().ok()).collect()
}

/// The Python that `program` stands for, if that is a shim of pyenv or the like. Those are slow,
/// and choose by the caller's variables and by files in the benchmark's folder `dir`, neither of
/// which a worker has. No package's code runs, and no script of the benchmark's.
pub fn behind_shim(program: &Path, dir: &Path) -> Option<PathBuf> {
    let mut start = [0; 2];
    fs::File::open(program).ok()?.read_exact(&mut start).ok()?;
    if &start != b"#!" || program.starts_with(dir) || program.canonicalize().ok()?.starts_with(dir)
    {
        return None;
    }
    let mut command = Command::new(program);
    command.args(["-I", "-S", "-c", "import sys; print(sys.executable, end='')"]);
    let printed = command.current_dir(dir).stdin(Stdio::null()).output().ok()?.stdout;
    String::from_utf8(printed).ok().map(PathBuf::from).filter(|path| path.is_file())
}

/// Such as `python3`, `python3.14t` and `pypy3`, but not `python3-config`.
pub fn is_python(program: &Path) -> bool {
    let name = program.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let version = ["python", "pypy", "graalpy"].iter().find_map(|start| name.strip_prefix(start));
    version.is_some_and(|version| {
        let build = version.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        ["", "t", "d", "td", "-dbg", "-c"].contains(&build)
    })
}
