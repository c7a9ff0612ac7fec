//! Says why a worker could not start. The system gives one code for several causes.

use std::{env, io};

use nix::libc::{EACCES, EINVAL, ENOENT};

use crate::{Error, Launch};

pub fn explain(error: io::Error, program: &str, launch: &Launch) -> Error {
    let Launch { working_dir, cpus, .. } = launch;
    Error::new(match error.raw_os_error() {
        _ if !working_dir.is_dir() => {
            format!("cannot run `{program}` in {}: {error}", working_dir.display())
        }
        Some(ENOENT) if exists(program, launch) => format!(
            "the interpreter that `{program}` asks for is missing; check its `#!` line, and that \
             it has Unix line ends"
        ),
        Some(EACCES) if exists(program, launch) => {
            format!("`{program}` is not executable; run `chmod +x` on it")
        }
        Some(EINVAL) if !cpus.is_empty() => {
            format!("cannot run `{program}` on cores {cpus:?}; choose among those available here")
        }
        _ => format!("cannot run `{program}`: {error}"),
    })
}

/// Whether `program` names a file from the worker's point of view.
fn exists(program: &str, launch: &Launch) -> bool {
    let search_path = launch.environment.get("PATH").filter(|_| !program.contains('/'));
    env::split_paths(search_path.map_or("", String::as_str))
        .any(|folder| launch.working_dir.join(folder).join(program).is_file())
}
