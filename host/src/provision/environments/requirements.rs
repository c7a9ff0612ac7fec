//! What a `pip` requirement refers to that can change while its text stays the same.

use std::fs;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

/// Ends a file that includes itself.
const DEEPEST_INCLUSION: usize = 8;

/// An option with its value, as in `-r base.txt` or `--index-url=...`.
pub fn option(requirement: &str) -> Option<(&str, &str)> {
    let (name, value) = requirement.split_once([' ', '='])?;
    name.starts_with('-').then_some((name, value.trim()))
}

/// `requirements`, each followed by the lines of the file that it includes, if any.
pub fn expanded(requirements: &[String], dir: &Path) -> Vec<String> {
    requirements.iter().flat_map(|line| with_included(line, dir, DEEPEST_INCLUSION)).collect()
}

fn with_included(line: &str, dir: &Path, depth: usize) -> Vec<String> {
    let mut lines = vec![line.to_owned()];
    if let Some(("-r" | "--requirement" | "-c" | "--constraint", file)) = option(line)
        && depth > 0
    {
        let file = dir.join(file);
        // uv reports a file that cannot be read.
        let text = fs::read_to_string(&file).unwrap_or_default();
        let included = text
            .trim_start_matches('\u{feff}')
            .lines()
            .map(|line| line.split_once(" #").map_or(line, |(line, _)| line).trim())
            .filter(|line| !line.is_empty() && !line.starts_with('#'));
        let folder = file.parent().unwrap_or(dir);
        lines.extend(included.flat_map(|line| with_included(line, folder, depth - 1)));
    }
    lines
}

/// The file or folder that a requirement names, as in `./lib[fast]`, `-e ..` or `x @ file:///x`.
pub fn local_path(requirement: &str, dir: &Path) -> Option<PathBuf> {
    let place = match (option(requirement), requirement.split_once('@')) {
        (Some((_, value)), _) => value,
        (None, Some((name, place))) if !name.contains('/') => place,
        _ => requirement,
    };
    let place = place.split(['[', ';']).next()?.trim();
    let path = match place.strip_prefix("file:") {
        Some(url) => {
            let path = url.trim_start_matches("//localhost").split('#').next()?;
            percent_decode_str(path).decode_utf8_lossy()
        }
        None => place.into(),
    };
    // A bare word is a package's name, even if a folder has it too.
    let is_path = !requirement.trim_start().starts_with(place) || path.contains(['/', '.']);
    is_path.then(|| dir.join(&*path).canonicalize().ok())?
}

/// Whether it names a git repository, other than by a commit's whole hash.
pub fn is_branch(requirement: &str) -> bool {
    let address = requirement.split(['#', ';']).next().unwrap_or_default();
    let revision = address.rsplit('@').next().unwrap_or_default().trim();
    requirement.contains("git+")
        && !(revision.len() == 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_local_path_is_seen() {
        let dir = tempfile::tempdir().unwrap();
        let lib = dir.path().canonicalize().unwrap().join("lib");
        fs::create_dir(&lib).unwrap();
        let url = format!("x @ file://{}/l%69b#egg=x", dir.path().display());
        for local in ["./lib", "lib/[fast]", "-e lib", "x@./lib ; os_name == 'posix'", &url] {
            assert_eq!(local_path(local, dir.path()), Some(lib.clone()), "{local}");
        }
        for remote in ["lib", "lib[fast]", "lib==1.0", "lib @ git+ssh://git@host/lib"] {
            assert_eq!(local_path(remote, dir.path()), None, "{remote}");
        }
    }
}
