//! Finds the program that a command names, once for the whole run.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::interpreter::{Interpreter, behind_shim, is_python};
use super::probe::Probe;
use super::script;
use crate::manifest::plain;
use crate::record::Tree;
use crate::worker::variables::{Variables, paths_in};

#[derive(Clone)]
pub struct Resolved {
    /// Its program is a path: relative for one of the worker's own files, else absolute.
    pub command: Vec<String>,
    pub interpreter: Option<Interpreter>,
}

/// Where a worker's programs are.
#[derive(Clone, Copy)]
pub struct Search<'s> {
    /// The worker's own.
    pub files: &'s Tree,
    pub variables: &'s Variables,
    /// Its environment's, for which `python` and `python3` stand.
    pub python: Option<&'s Path>,
    pub probe: Probe<'s>,
}

pub struct Finder<'a> {
    /// The manifest's folder.
    dir: &'a Path,
    shims: HashMap<PathBuf, Option<PathBuf>>,
    /// By program, the variables that it is asked under, and whether that is in a sandbox.
    interpreters: HashMap<(PathBuf, Variables, bool), Option<Interpreter>>,
}

impl<'a> Finder<'a> {
    pub fn new(dir: &'a Path) -> Self {
        Self { dir, shims: HashMap::new(), interpreters: HashMap::new() }
    }

    /// The error says why there is no such program.
    pub fn resolve(&mut self, command: &[String], search: Search) -> Result<Resolved, String> {
        let mut command = command.to_vec();
        let mut program = self.find(command.first().ok_or("the command is empty")?, search)?;
        if let Some((python, options)) = self.script_python(&program) {
            command[0] = program.to_string_lossy().into_owned();
            command.splice(..0, [String::new()].into_iter().chain(options));
            program = self.find(&python, search)?;
        }
        let interpreter = self.interpreter(&program, search);
        command[0] = interpreter
            .as_ref()
            .map_or(&program, |found| &found.executable)
            .to_string_lossy()
            .into_owned();
        Ok(Resolved { command, interpreter })
    }

    fn interpreter(&mut self, program: &Path, search: Search) -> Option<Interpreter> {
        let is_python = is_python(program) || search.python == Some(program);
        if !program.is_absolute() || !(is_python || program.ends_with("Rscript")) {
            return None;
        }
        let is_sandboxed = search.probe.sandbox().is_some();
        // A sandboxed worker's source may name any path, and only those on the PATH are the user's.
        let is_on_path = paths_in(search.variables, "PATH").any(|it| program.parent() == Some(&it));
        let behind = (is_python && (is_on_path || !is_sandboxed)).then(|| {
            self.shims
                .entry(program.to_owned())
                .or_insert_with(|| behind_shim(program, self.dir))
                .clone()
        });
        let mut variables = search.variables.clone();
        // The folders on `PYTHONPATH` and `R_LIBS` differ between workers, and are tracked apart.
        variables.retain(|name, _| {
            ["PATH", "HOME", "LD_LIBRARY_PATH"].contains(&name.as_str())
                || ((name.contains("PYTHON") || name.starts_with("R_LIBS_"))
                    && name != "PYTHONPATH")
        });
        let key = (behind.flatten().unwrap_or(program.to_owned()), variables, is_sandboxed);
        let ask = |(program, variables, _): &(PathBuf, _, _)| {
            Interpreter::ask(program, variables, search.probe)
        };
        self.interpreters.entry(key).or_insert_with_key(ask).clone()
    }

    fn find(
        &self,
        name: &str,
        Search { files, variables, python, .. }: Search,
    ) -> Result<PathBuf, String> {
        if let Some(python) = python.filter(|_| matches!(name, "python" | "python3")) {
            return python
                .exists()
                .then(|| python.to_owned())
                .ok_or("its environment has no Python; list `python` under `conda`".to_owned());
        }
        let (path, in_place) = (Path::new(name), self.dir.join(name));
        if !name.contains('/') {
            return which::which_in(name, variables.get("PATH"), self.dir).map_err(|_| match in_place
                .is_file()
            {
                true => format!(
                    "`{name}` is not on the PATH; write `./{name}` for the file beside the manifest"
                ),
                false => format!("`{name}` is not on the PATH; install it, or give its path"),
            });
        }
        // A copy of a virtual environment's `python` would have lost that environment.
        if (path.is_absolute() || is_python(path)) && in_place.is_file() {
            Ok(in_place)
        } else if files.contains_key(&plain(path)) {
            Ok(path.to_owned())
        } else {
            Err(format!("there is no file `{name}`"))
        }
    }

    /// The Python that a script's `#!` line asks for, and its options.
    fn script_python(&self, path: &Path) -> Option<(String, Vec<String>)> {
        let mut start = Vec::new();
        File::open(self.dir.join(path)).ok()?.take(256).read_to_end(&mut start).ok()?;
        let start = String::from_utf8_lossy(&start);
        let (name, options) = script::interpreter(&start)?;
        is_python(Path::new(name))
            .then(|| (name.to_owned(), options.into_iter().map(str::to_owned).collect()))
    }
}
