//! Finds the program that a command names, once for the whole run.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::interpreter::{Interpreter, is_python};
use super::script;
use crate::manifest::plain;
use crate::record::Tree;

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
    pub path: &'s str,
    /// Its environment's, for which `python` and `python3` stand.
    pub python: Option<&'s Path>,
}

pub struct Finder<'a> {
    /// The manifest's folder.
    dir: &'a Path,
    interpreters: HashMap<PathBuf, Option<Interpreter>>,
}

impl<'a> Finder<'a> {
    pub fn new(dir: &'a Path) -> Self {
        Self { dir, interpreters: HashMap::new() }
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
        let ask = |program: &PathBuf| {
            program.is_absolute().then(|| Interpreter::ask(program, self.dir)).flatten()
        };
        let interpreter = self.interpreters.entry(program.clone()).or_insert_with_key(ask).clone();
        command[0] = interpreter
            .as_ref()
            .map_or(&program, |found| &found.executable)
            .to_string_lossy()
            .into_owned();
        Ok(Resolved { command, interpreter })
    }

    fn find(
        &self,
        name: &str,
        Search { files, path: search_path, python }: Search,
    ) -> Result<PathBuf, String> {
        if let Some(python) = python.filter(|_| matches!(name, "python" | "python3")) {
            return python
                .exists()
                .then(|| python.to_owned())
                .ok_or("its environment has no Python; list `python` under `conda`".to_owned());
        }
        let (path, in_place) = (Path::new(name), self.dir.join(name));
        if !name.contains('/') {
            return which::which_in(name, Some(search_path), self.dir).map_err(|_| match in_place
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
