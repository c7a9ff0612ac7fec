//! Finds the program that a command names, once for the whole run.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use nix::unistd::{AccessFlags, access};

use crate::manifest::plain;
use crate::record::Tree;

/// Remembers the interpreter behind each `python` on the path.
#[derive(Default)]
pub struct Interpreters(HashMap<PathBuf, PathBuf>);

impl Interpreters {
    /// `command` with its program as a path: a relative one for the worker's own file, else an
    /// absolute one. The error says why there is no such program.
    pub fn resolve(
        &mut self,
        command: &[String],
        dir: &Path,
        files: &Tree,
        search_path: &str,
    ) -> Result<Vec<String>, String> {
        let Some((name, arguments)) = command.split_first() else { return Ok(Vec::new()) };
        let program = if name.contains('/') {
            PathBuf::from(name)
        } else {
            self.search(name, dir, search_path)?
        };
        if !files.contains_key(&plain(&program)) && !(program.is_absolute() && program.is_file()) {
            return Err(format!("there is no file `{name}`"));
        }
        let interpreter = env_python(&dir.join(&program))
            .map(|python| self.search(&python, dir, search_path))
            .transpose()?;
        let programs = interpreter
            .into_iter()
            .chain([program])
            .map(|path| path.to_string_lossy().into_owned());
        Ok(programs.chain(arguments.iter().cloned()).collect())
    }

    fn search(&mut self, name: &str, dir: &Path, search_path: &str) -> Result<PathBuf, String> {
        let mut candidates =
            std::env::split_paths(search_path).map(|folder| dir.join(folder).join(name));
        let found = candidates
            .find(|path| path.is_file() && access(path, AccessFlags::X_OK).is_ok())
            .ok_or_else(|| match dir.join(name).is_file() {
                true => format!(
                    "`{name}` is not on the PATH; write `./{name}` for the file beside the manifest"
                ),
                false => format!("`{name}` is not on the PATH; install it, or give its path"),
            })?;
        if !is_python(name) || first_line(&found).is_none() {
            return Ok(found);
        }
        Ok(self
            .0
            .entry(found)
            .or_insert_with_key(|shim| behind_shim(shim, dir).unwrap_or_else(|| shim.clone()))
            .clone())
    }
}

/// A shim of pyenv or the like is slow, and chooses by variables and files that a worker lacks.
/// `sys.executable` keeps a virtual environment's own path rather than the target of its link.
fn behind_shim(shim: &Path, dir: &Path) -> Option<PathBuf> {
    let script = "import sys; print(sys.executable)";
    let output = Command::new(shim)
        .args(["-I", "-c", script])
        .current_dir(dir)
        .stdin(Stdio::null())
        .output()
        .ok()?;
    Some(PathBuf::from(String::from_utf8_lossy(&output.stdout).trim()))
        .filter(|path| path.is_file())
}

/// The Python that a script's `#!/usr/bin/env` line asks for.
fn env_python(script: &Path) -> Option<String> {
    let line = first_line(script)?;
    let name = line.trim().strip_prefix("/usr/bin/env")?.trim();
    is_python(name).then(|| name.to_owned())
}

/// What follows `#!`, if the file is a script.
fn first_line(path: &Path) -> Option<String> {
    let mut start = Vec::new();
    File::open(path).ok()?.take(256).read_to_end(&mut start).ok()?;
    Some(String::from_utf8_lossy(start.strip_prefix(b"#!")?).lines().next()?.to_owned())
}

fn is_python(name: &str) -> bool {
    name.strip_prefix("python")
        .is_some_and(|version| version.chars().all(|c| c.is_ascii_digit() || c == '.'))
}
