//! What a `pip` requirement refers to that can change while its text stays the same.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

/// An option with its value, as in `-r base.txt`, `-rbase.txt` or `--index-url=...`.
pub fn option(requirement: &str) -> Option<(&str, &str)> {
    let (name, value) = match requirement.split_at_checked(2)? {
        (name @ ("-r" | "-c" | "-e" | "-f"), value) => {
            (name, value.strip_prefix('=').unwrap_or(value))
        }
        _ => requirement.split_once([' ', '\t', '='])?,
    };
    (name.starts_with('-') && !value.is_empty()).then_some((name, value.trim()))
}

/// `requirements`, each followed by the lines of the file that it includes, if any.
pub fn expanded(requirements: &[String], dir: &Path) -> Vec<String> {
    let mut seen = HashSet::new();
    requirements.iter().flat_map(|line| with_included(line, dir, &mut seen)).collect()
}

/// Files may include each other, so none that has been `seen` is read again.
fn with_included(line: &str, dir: &Path, seen: &mut HashSet<PathBuf>) -> Vec<String> {
    let mut lines = vec![line.to_owned()];
    // uv reports a file that cannot be read.
    if let Some(("-r" | "--requirement" | "-c" | "--constraint", name)) = option(line)
        && let Some(file) = [name, unquoted(before(name, "#"))]
            .map(|name| dir.join(name))
            .into_iter()
            .find(|file| file.is_file())
        && file.canonicalize().is_ok_and(|file| seen.insert(file))
    {
        let bytes = fs::read(&file).unwrap_or_default();
        // Like uv, this follows a byte-order mark: PowerShell writes `pip freeze` in UTF-16.
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let included = text
            .split(['\n', '\r'])
            .map(|line| [" #", "\t#"].iter().fold(line, |line, mark| before(line, mark)).trim())
            .filter(|line| !line.is_empty() && !line.starts_with('#'));
        let folder = file.parent().unwrap_or(dir);
        lines.extend(included.flat_map(|line| with_included(line, folder, seen)));
    }
    lines
}

fn before<'a>(text: &'a str, mark: &str) -> &'a str {
    text.split_once(mark).map_or(text, |(start, _)| start)
}

fn unquoted(value: &str) -> &str {
    value.trim_matches(['"', '\''])
}

/// The file or folder that a requirement names, as in `./lib[fast]`, `-e ..` or `x @ file:///x`.
pub fn local_path(requirement: &str, dir: &Path) -> Option<PathBuf> {
    let place = match (option(requirement), requirement.split_once('@')) {
        (Some((_, value)), _) => unquoted(value),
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

    fn included(files: &[(&str, &[u8])]) -> Vec<String> {
        let dir = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, bytes)| fs::write(dir.path().join(name), bytes).unwrap());
        expanded(&["-ra".to_owned()], dir.path()).split_off(1)
    }

    #[test]
    fn every_spelling_of_an_inclusion_is_followed() {
        for line in
            ["-r b", "-r=b", "-c\tb", "--requirement\tb\t# x", "-r 'b'", "-r b#x", "x\r-r b"]
        {
            assert_eq!(included(&[("a", line.as_bytes()), ("b", b"six")]).last().unwrap(), "six");
        }
    }

    #[test]
    fn a_file_is_read_in_any_encoding_that_uv_takes() {
        for bytes in [&b"\xef\xbb\xbfx"[..], b"\xff\xfex\0\r\0\n\0", b"\xfe\xff\0x"] {
            assert_eq!(included(&[("a", bytes)]), ["x"]);
        }
    }

    #[test]
    fn a_file_that_includes_itself_is_read_once() {
        assert_eq!(included(&[("a", "-r ./a\n".repeat(20).as_bytes())]).len(), 20);
    }

    #[test]
    fn every_spelling_of_a_local_path_is_seen() {
        let dir = tempfile::tempdir().unwrap();
        let lib = dir.path().canonicalize().unwrap().join("lib");
        fs::create_dir(&lib).unwrap();
        let url = format!("x @ file://{}/l%69b#egg=x", dir.path().display());
        for local in [
            "./lib",
            "lib/[fast]",
            "-e lib",
            "-elib",
            "-e\t'lib'",
            "x@./lib ; os_name == 'posix'",
            &url,
        ] {
            assert_eq!(local_path(local, dir.path()), Some(lib.clone()), "{local}");
        }
        for remote in ["lib", "lib[fast]", "lib==1.0", "lib @ git+ssh://git@host/lib"] {
            assert_eq!(local_path(remote, dir.path()), None, "{remote}");
        }
    }
}
