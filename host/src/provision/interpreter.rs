//! A Python or R interpreter, as it describes itself.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The first entry of `sys.path` is the current folder, which a worker does not share.
const PYTHON_PROBE: &str =
    "import sys; print(sys.executable, sys.prefix, sys.base_prefix, *sys.path[1:], sep='\\n')";
const R_PROBE: &str = "writeLines(c(R.home(), .libPaths()))";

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
    /// Whichever `program` is by its name, if either.
    pub fn ask(program: &Path, dir: &Path) -> Option<Self> {
        match program.file_name()?.to_str()? {
            "Rscript" => Self::r(program, dir),
            _ => is_python(program).then(|| Self::python(program, dir))?,
        }
    }

    /// `program` may be a shim of pyenv or the like. Those are slow, and choose by the caller's
    /// variables and by files in `dir`, neither of which a worker has.
    pub fn python(program: &Path, dir: &Path) -> Option<Self> {
        let mut paths =
            lines(Command::new(program).args(["-E", "-c", PYTHON_PROBE]), dir)?.into_iter();
        let executable = paths.next().filter(|path| path.is_file())?;
        let links = std::iter::successors(Some(executable.clone()), |path| {
            Some(path.parent()?.join(path.read_link().ok()?))
        });
        let prefixes = paths
            .by_ref()
            .take(2)
            .chain(links.take(8).filter_map(|path| Some(path.parent()?.parent()?.to_owned())));
        Some(Self {
            home: prefixes.flat_map(parts_of).collect(),
            executable,
            path: paths.collect(),
        })
    }

    fn r(program: &Path, dir: &Path) -> Option<Self> {
        let mut command = Command::new(program);
        command
            .args(["--vanilla", "--default-packages=NULL", "-e", R_PROBE])
            .env_remove("R_LIBS")
            .env_remove("R_LIBS_USER")
            .env_remove("R_LIBS_SITE");
        let mut paths = lines(&mut command, dir)?.into_iter();
        let home = paths.next().into_iter().chain(parts_of(program.parent()?.parent()?.to_owned()));
        Some(Self { executable: program.to_owned(), home: home.collect(), path: paths.collect() })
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

fn lines(command: &mut Command, dir: &Path) -> Option<Vec<PathBuf>> {
    let output = command.current_dir(dir).stdin(Stdio::null()).output().ok()?;
    Some(String::from_utf8(output.stdout).ok()?.lines().map(PathBuf::from).collect())
}

pub fn is_python(program: &Path) -> bool {
    let version = program.file_name().and_then(|name| name.to_str()?.strip_prefix("python"));
    version.is_some_and(|version| version.chars().all(|c| c.is_ascii_digit() || c == '.'))
}
