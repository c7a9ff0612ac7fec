//! Finds the files of the benchmark that a function may look for, but that its `sources` leave out.
//! Its worker fails if it does, so that code cannot take such a file for absent and go on.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::manifest::{Benchmark, Form, Worker, is_clutter, plain};
use crate::record::Tree;

/// Their paths must fit in one environment variable.
const MOST: usize = 300;
const LONGEST_SOURCE: u64 = 1 << 20;
const SEPARATORS: [char; 3] = ['.', '_', '-'];

static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#""[^"\n]*"|'[^'\n]*'"#));
/// The fixed parts of a name lie between these, as `table_` and `.txt` do in `table_%d.txt`.
static GAP: LazyLock<Regex> = LazyLock::new(|| pattern(r"%\d*[a-z]|\{\w*\}|[^\w.-]"));
static CLIMBING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"parent\.parent|parents\[|dirname\([\w.]*dirname"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// By their paths relative to the manifest.
#[derive(Default)]
pub struct Unlisted {
    /// Those whose whole name the worker spells.
    pub named: BTreeSet<String>,
    /// Those whose name it could compute from a part that it spells, or find in a folder.
    pub possible: BTreeSet<String>,
}

/// `files` are those that the worker gets.
pub fn find(worker: &Worker, files: &Tree, benchmark: &Benchmark) -> Unlisted {
    let (dir, mut unlisted) = (&benchmark.dir, Unlisted::default());
    if !matches!(worker.form, Form::Function { .. }) {
        return unlisted;
    }
    let texts = worker.sources.iter().flat_map(|name| strings_in(&dir.join(name)));
    let own: BTreeSet<_> =
        texts.chain(worker.env.values().cloned()).flat_map(|it| parts(&it)).collect();
    let spaces = (benchmark.datasets.iter().map(|it| &it.parameters))
        .chain(benchmark.problems.iter().map(|it| &it.parameters))
        .chain(benchmark.implementations.iter().map(|it| &it.parameters));
    let words = &own | &spaces.flat_map(|space| space.texts().flat_map(parts)).collect();

    let beside = worker.sources.iter().flat_map(|name| Path::new(name).ancestors().skip(1));
    let above = own.contains("..").then_some(Path::new(".."));
    let starts: BTreeSet<_> = beside.chain([Path::new("")]).chain(above).collect();
    // Each folder to list, and whether the worker names it.
    let mut folders: Vec<(PathBuf, bool)> = starts.iter().map(|it| (it.into(), false)).collect();
    while let Some((folder, is_named)) = folders.pop() {
        for entry in dir.join(&folder).read_dir().into_iter().flatten().flatten() {
            let Ok(name) = entry.file_name().into_string() else { continue };
            let (path, place) = (plain(&folder.join(&name)), entry.path());
            let is_spelled = words.contains(&name);
            let could_be_meant =
                (is_named || has_part_among(&name, &words)) && unlisted.possible.len() < MOST;
            if !(is_spelled || could_be_meant) || files.contains_key(&path) {
                continue;
            }
            let is_folder = place.is_dir();
            if is_clutter(&place, is_folder, is_spelled) {
                continue;
            } else if is_folder {
                let is_new = !leads_back(&place, &dir.join(&folder), dir);
                folders.extend(is_new.then(|| (path.into(), true)));
            } else if own.contains(&name) && unlisted.named.len() < MOST {
                unlisted.named.insert(path);
            } else if unlisted.possible.len() < MOST {
                unlisted.possible.insert(path);
            }
        }
    }
    unlisted
}

/// Whether entering `folder` from `parent` would list a folder again.
fn leads_back(folder: &Path, parent: &Path, benchmark: &Path) -> bool {
    let [folder, parent] = [folder, parent].map(|it| it.canonicalize().unwrap_or_default());
    parent.starts_with(&folder) || benchmark.starts_with(&folder)
}

/// The string literals of a source, and `..` if its code climbs to a folder above its own.
fn strings_in(source: &Path) -> Vec<String> {
    let is_short = source.metadata().is_ok_and(|file| file.len() <= LONGEST_SOURCE);
    let text = is_short.then(|| fs::read_to_string(source).ok()).flatten().unwrap_or_default();
    let strings = QUOTED.find_iter(&text).map(|quoted| quoted.as_str());
    strings.chain(CLIMBING.is_match(&text).then_some("..")).map(str::to_owned).collect()
}

fn parts(text: &str) -> Vec<String> {
    let whole = text.trim_matches(['"', '\'']).split_inclusive('/');
    GAP.split(text)
        .chain(whole.flat_map(|part| [part, part.trim_end_matches('/')]))
        .filter(|part| part.len() > 1)
        .map(str::to_owned)
        .collect()
}

/// Whether `words` has a beginning or an ending of `name`, such as `table`, `table_` or `.txt`.
fn has_part_among(name: &str, words: &BTreeSet<String>) -> bool {
    let digit = name.find(|c: char| c.is_ascii_digit());
    let cuts = name.match_indices(SEPARATORS).map(|(at, _)| at).chain(digit);
    cuts.flat_map(|at| [&name[..at], &name[..=at], &name[at..]]).any(|part| words.contains(part))
}
