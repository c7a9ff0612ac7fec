//! Finds the local files that Python and R sources load, wherever in them they do so.
//!
//! It errs toward too many. One that it misses is not in the worker's private copy, so it gives
//! an import error and never a stale result.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::external::expand_home;
use super::{files, plain};

macro_rules! patterns {
    ($($name:ident = $pattern:literal;)*) => {$(
        static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).expect("the pattern is valid"));
    )*};
}

patterns! {
    IMPORT = r"(?m)(?:^|[;:])[ \t]*(?:from[ \t]*([^ \t\n]+?)(?:[ \t]|\\\r?\n)*)?(?-u:\b)import(?-u:\b)[ \t]*(\((?:#[^\n]*|[^)#])*\)|(?:\\\r?\n|[^\n;#])+)";
    IMPORT_CALL = r#"(?:import_module|__import__|spec_from_file_location|run_path|run_module)\([ \t\r\n]*(?:["']([^"'\n]+)["'][ \t\r\n]*\))?"#;
    SOURCE_CALL = r#"(?:source|sourceCpp|dyn\.load)\([ \t\r\n]*(?:file *= *)?["']([^"'\n]+)["']"#;
    QUOTED = r#"["']([^"'\n]+)["']"#;
}

const R_CODE: [&str; 7] = ["R", "r", "S", "q", "cpp", "cc", "so"];

/// Adds to `sources` all that they load. `roots` are further folders to import from, and the
/// result is those files and folders that are loaded in place, by an absolute path.
pub fn follow(
    dir: &Path,
    sources: &mut BTreeSet<String>,
    roots: impl Iterator<Item = PathBuf>,
) -> BTreeSet<PathBuf> {
    let mut search =
        Search { dir, roots: BTreeSet::from([PathBuf::new()]), in_place: BTreeSet::new() };
    roots.for_each(|root| search.add_root(root));
    search.roots.extend(
        sources
            .iter()
            .filter(|name| name.ends_with(".py"))
            .flat_map(|name| search_roots(dir, Path::new(name))),
    );
    let mut pending: Vec<_> = sources.iter().cloned().collect();
    while let Some(name) = pending.pop() {
        let found =
            search.loaded_by(Path::new(&name)).into_iter().filter(|file| dir.join(file).is_file());
        pending.extend(found.map(|file| plain(&file)).filter(|file| sources.insert(file.clone())));
    }
    search.in_place
}

/// A script's own folder, and the folder above its outermost package.
fn search_roots(dir: &Path, script: &Path) -> Vec<PathBuf> {
    let folders = || script.ancestors().skip(1);
    folders()
        .take(1)
        .chain(folders().find(|folder| !dir.join(folder).join("__init__.py").exists()))
        .map(Path::to_owned)
        .collect()
}

struct Search<'a> {
    dir: &'a Path,
    roots: BTreeSet<PathBuf>,
    in_place: BTreeSet<PathBuf>,
}

impl Search<'_> {
    fn loaded_by(&mut self, file: &Path) -> Vec<PathBuf> {
        let read = || {
            String::from_utf8_lossy(&std::fs::read(self.dir.join(file)).unwrap_or_default())
                .replace('\u{feff}', "")
        };
        let folder = file.parent().unwrap_or(file);
        match file.extension().and_then(|extension| extension.to_str()) {
            Some("py") => self.imported(&read(), folder),
            Some("R" | "r") => self.sourced(&read(), folder),
            _ => Vec::new(),
        }
    }

    fn imported(&mut self, text: &str, folder: &Path) -> Vec<PathBuf> {
        for line in text.lines().filter(|line| line.contains("sys.path")) {
            let named =
                QUOTED.captures_iter(line).map(|quoted| quoted[1].to_owned()).collect::<Vec<_>>();
            let above = line.contains("parent") || line.contains("dirname");
            let bases = [PathBuf::new(), folder.to_owned()]
                .into_iter()
                .chain(above.then(|| folder.join("..")));
            for base in bases {
                named
                    .iter()
                    .map(|name| base.join(expand_home(name)))
                    .chain([base.clone(), base.join(named.join("/"))])
                    .for_each(|root| self.add_root(root));
            }
        }
        // A module brings along the packages that it lies in.
        let mut files: Vec<_> = folder
            .ancestors()
            .map(|package| package.join("__init__.py"))
            .take_while(|file| self.dir.join(file).exists())
            .collect();
        for statement in IMPORT.captures_iter(text) {
            let from = statement
                .get(1)
                .map(|from| {
                    format!("{}.", from.as_str().strip_suffix('.').unwrap_or(from.as_str()))
                })
                .unwrap_or_default();
            let names = statement[2]
                .split(|c: char| !c.is_alphanumeric() && !"_.*".contains(c))
                .filter(|name| !name.is_empty());
            names.for_each(|name| files.extend(self.module(&format!("{from}{name}"), folder)));
        }
        for call in IMPORT_CALL.captures_iter(text) {
            match call.get(1) {
                Some(name) if !name.as_str().ends_with(".py") => {
                    files.extend(self.module(name.as_str(), folder))
                }
                // It could be any of them.
                _ => files.extend(
                    files::sources(
                        self.dir,
                        &Default::default(),
                        &["**/*.py".to_owned()],
                        &mut Vec::new(),
                    )
                    .into_iter()
                    .map(PathBuf::from),
                ),
            }
        }
        files
    }

    /// The files that importing a dotted name could load.
    fn module(&self, dotted: &str, folder: &Path) -> Vec<PathBuf> {
        let name = dotted.trim_start_matches('.');
        let starts = match dotted.len() - name.len() {
            0 => self.roots.iter().cloned().collect(),
            dots => vec![tidy(&folder.join("../".repeat(dots - 1)))],
        };
        let mut files = Vec::new();
        for mut path in starts {
            for part in name.split('.') {
                let beside = self
                    .dir
                    .join(&path)
                    .read_dir()
                    .into_iter()
                    .flatten()
                    .flatten()
                    .map(|entry| entry.file_name().to_string_lossy().into_owned());
                let is_module = |file: &String| {
                    (part == "*" || file.split('.').next() == Some(part))
                        && (file.ends_with(".py") || file.ends_with(".so"))
                };
                files.extend(beside.filter(is_module).map(|file| path.join(file)));
                path.push(part);
                files.push(path.join("__init__.py"));
            }
        }
        files
    }

    fn sourced(&mut self, text: &str, folder: &Path) -> Vec<PathBuf> {
        let (absolute, relative): (Vec<_>, Vec<_>) = SOURCE_CALL
            .captures_iter(text)
            .map(|call| expand_home(&call[1]))
            .partition(|path| path.is_absolute());
        self.in_place.extend(absolute);
        // Naming a data file here must not hand it to the worker: it may hold the answers.
        let is_code = |path: &PathBuf| {
            path.extension().is_some_and(|it| R_CODE.iter().any(|known| it == *known))
        };
        relative
            .into_iter()
            .filter(is_code)
            .flat_map(|path| [tidy(&folder.join(&path)), path])
            .collect()
    }

    fn add_root(&mut self, root: PathBuf) {
        if self.dir.join(&root).is_dir() && root != Path::new("/") {
            _ = if root.is_absolute() {
                self.in_place.insert(root)
            } else {
                self.roots.insert(tidy(&root))
            };
        }
    }
}

/// Without `.`, and with `..` only at its start.
fn tidy(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut tidy, part| {
        match part {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => _ = tidy.pop(),
            _ => tidy.push(part),
        }
        tidy
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn followed(script: &str, others: &[&str]) -> Vec<String> {
        let dir = tempfile::tempdir().unwrap();
        for (name, text) in others.iter().map(|name| (*name, "")).chain([("main.py", script)]) {
            std::fs::create_dir_all(dir.path().join(name).parent().unwrap()).unwrap();
            std::fs::write(dir.path().join(name), text).unwrap();
        }
        let mut sources = BTreeSet::from(["main.py".to_owned()]);
        follow(dir.path(), &mut sources, std::iter::empty());
        sources.into_iter().filter(|name| name != "main.py").collect()
    }

    #[test]
    fn every_spelling_of_an_import_is_followed() {
        let others = ["a.py", "b.py", "unused.py", "p/__init__.py", "p/m.py", "p/unused.py"];
        for script in [
            "import a, b\nimport p.m",
            "\u{feff}import a as x\r\nif x: import b; from p import m\r\n",
            "def late():\n    from p import (\n        m,  # one\n    )\n    import a, \\\n b",
            "from p import (  # (all)\n m)\nfrom a \\\n import x\nimport b",
            "import a; importlib.import_module('b'); from p.m import f",
        ] {
            assert_eq!(
                followed(script, &others),
                ["a.py", "b.py", "p/__init__.py", "p/m.py"],
                "{script}"
            );
        }
    }

    #[test]
    fn r_takes_along_code_and_no_data() {
        let dir = tempfile::tempdir().unwrap();
        let script = "source('helper.R'); try(source('answers.csv'))";
        for name in ["main.R", "helper.R", "answers.csv"] {
            std::fs::write(dir.path().join(name), script).unwrap();
        }
        let mut sources = BTreeSet::from(["main.R".to_owned()]);
        follow(dir.path(), &mut sources, std::iter::empty());
        assert_eq!(Vec::from_iter(sources), ["helper.R", "main.R"]);
    }

    #[test]
    fn a_computed_import_could_be_any_module() {
        assert_eq!(
            followed("import_module(name)", &["a.py", "deep/b.py", "c.txt"]),
            ["a.py", "deep/b.py"]
        );
    }

    #[test]
    fn a_folder_put_on_the_path_is_searched() {
        assert_eq!(
            followed("sys.path.insert(0, str(HERE / 'lib'))\nimport a", &["lib/a.py", "lib/b.py"]),
            ["lib/a.py"]
        );
    }
}
