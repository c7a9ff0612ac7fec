//! Finds the files of the benchmark that a worker may look for, but that its `sources` leave out.
//! Each gets a stand-in in the worker's copy, so that code cannot take the file for absent.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use metewand_protocol::Role;
use regex::Regex;

use crate::manifest::{Benchmark, Form, GENERATED_MANIFEST, Worker, is_clutter, plain};
use crate::record::Tree;

/// Each process that starts has to list the stand-ins.
const MOST: usize = 1000;
const LONGEST_SOURCE: u64 = 1 << 20;
const OWN_PATH: &str = "__file__";
const ENVELOPES: [&str; 3] = [GENERATED_MANIFEST, "result.json", "metrics.json"];
const SEPARATORS: [char; 3] = ['.', '_', '-'];

static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#""[^"\n]*"|'[^'\n]*'|`[^`\n]*`"#));
/// The fixed parts of a name lie between these, as `table_` and `.txt` do in `table_%d.txt`.
static GAP: LazyLock<Regex> = LazyLock::new(|| pattern(r"%\d*[a-z]|\$\w+|\{\w*\}|[^\w.-]"));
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
    let dir = &benchmark.dir;
    let texts = worker.sources.iter().flat_map(|name| strings_in(&dir.join(name)));
    let arguments = worker.form.words().into_iter().chain(worker.env.values().map(String::as_str));
    let own: BTreeSet<_> =
        texts.chain(arguments.map(str::to_owned)).flat_map(|it| parts(&it)).collect();
    let spaces = (benchmark.datasets.iter().map(|it| &it.parameters))
        .chain(benchmark.problems.iter().map(|it| &it.parameters))
        .chain(benchmark.implementations.iter().map(|it| &it.parameters));
    let words = &own | &spaces.flat_map(|space| space.texts().flat_map(parts)).collect();
    let of_datasets = benchmark.datasets.iter().flat_map(|it| &it.files).map(|it| &*it.origin);
    // Code that does not ask where it lies names a dataset's file to open it in the dataset.
    let of_datasets: HashSet<_> = of_datasets.filter(|_| !own.contains(OWN_PATH)).collect();
    // What the manifest gives to an evaluator alone may be the answers.
    let is_withheld = |path: &String| {
        of_datasets.contains(&*dir.join(path))
            || (worker.role == Role::Implementation
                && benchmark.problems.iter().any(|it| it.evaluator.sources.contains(path)))
    };

    // The strings of a `command` are full of the protocol's words, such as `data` and `.json`.
    let computes_names = own.contains(OWN_PATH) || !matches!(worker.form, Form::Command(_));

    let beside = worker.sources.iter().flat_map(|name| Path::new(name).ancestors().skip(1));
    let above = own.contains("..").then_some(Path::new(".."));
    let starts: BTreeSet<_> = beside.chain([Path::new("")]).chain(above).collect();
    // Each folder to list, and whether the worker names it.
    let mut folders: Vec<(PathBuf, bool)> = starts.iter().map(|it| (it.into(), false)).collect();
    let mut unlisted = Unlisted::default();
    while let Some((folder, is_named)) = folders.pop() {
        for entry in dir.join(&folder).read_dir().into_iter().flatten().flatten() {
            let Ok(name) = entry.file_name().into_string() else { continue };
            let (path, place) = (plain(&folder.join(&name)), entry.path());
            // Python would import the stand-in of a module.
            let is_module = name.ends_with(".py");
            let is_protocol_word =
                ENVELOPES.contains(&&*name) || (!name.contains('.') && place.is_file());
            let is_spelled = words.contains(&name)
                && (!is_module || own.contains(OWN_PATH))
                && (computes_names || !is_protocol_word);
            let could_be_meant = (is_named || has_part_among(&name, &words))
                && computes_names
                && !is_module
                && unlisted.possible.len() < MOST;
            if !(is_spelled || could_be_meant) || files.contains_key(&path) || is_withheld(&path) {
                continue;
            }
            let is_folder = place.is_dir();
            if is_clutter(&place, is_folder, is_spelled) {
                continue;
            } else if !is_folder {
                if own.contains(&name) { &mut unlisted.named } else { &mut unlisted.possible }
                    .insert(path);
            } else if (computes_names || words.contains(&format!("{name}/")))
                && !leads_back(&place, &dir.join(&folder), dir)
            {
                folders.push((path.into(), true));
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

/// The parts of a source that may hold the name of a file: all of a shell script, else its strings.
fn strings_in(source: &Path) -> Vec<String> {
    let is_short = source.metadata().is_ok_and(|file| file.len() <= LONGEST_SOURCE);
    let text = is_short.then(|| fs::read_to_string(source).ok()).flatten().unwrap_or_default();
    let is_shell = source.extension().is_some_and(|it| it == "sh" || it == "bash")
        || text.lines().next().is_some_and(|line| line.starts_with("#!") && line.ends_with("sh"));
    let hints =
        [CLIMBING.is_match(&text).then_some(".."), text.contains(OWN_PATH).then_some(OWN_PATH)];
    let strings = QUOTED.find_iter(&text).map(|quoted| quoted.as_str().to_owned());
    if is_shell {
        vec![text.clone()]
    } else {
        strings.chain(hints.into_iter().flatten().map(str::to_owned)).collect()
    }
}

fn parts(text: &str) -> Vec<String> {
    let whole = text.trim_matches(['"', '\'', '`']).split_inclusive('/');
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
