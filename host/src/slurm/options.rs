//! Reads options as `sbatch` does: from its variables, and from short, long and abbreviated words.

/// An option by its full name, with its value or else an empty one.
pub type Setting = (String, String);

/// The submission depends on its own values for these, or on their absence.
pub const RESERVED: [&str; 13] = [
    "array",
    "chdir",
    "export-file",
    "help",
    "job-name",
    "open-mode",
    "output",
    "quiet",
    "test-only",
    "usage",
    "version",
    "wait",
    "wrap",
];

/// These have no say in which nodes a task gets, or in how fast it runs there.
pub const INCIDENTAL: [&str; 32] = [
    "account",
    "begin",
    "comment",
    "deadline",
    "dependency",
    "error",
    "export",
    "extra",
    "get-user-env",
    "hold",
    "input",
    "kill-on-invalid-dep",
    "licenses",
    "mail-type",
    "mail-user",
    "mem",
    "mem-per-cpu",
    "mem-per-gpu",
    "nice",
    "no-kill",
    "no-requeue",
    "parsable",
    "priority",
    "qos",
    "requeue",
    "signal",
    "time",
    "time-min",
    "use-min-nodes",
    "verbose",
    "wait-all-nodes",
    "wckey",
];

/// Other options whose abbreviations must be recognized.
const OTHERS: [&str; 5] =
    ["cpus-per-gpu", "exclusive", "hint", "threads-per-core", "tres-per-task"];

const SHORT_FLAGS: [(char, &str); 8] = [
    ('H', "hold"),
    ('h', "help"),
    ('O', "overcommit"),
    ('Q', "quiet"),
    ('s', "oversubscribe"),
    ('V', "version"),
    ('v', "verbose"),
    ('W', "wait"),
];

const SHORT_WITH_VALUE: [(char, &str); 26] = [
    ('A', "account"),
    ('a', "array"),
    ('B', "extra-node-info"),
    ('b', "begin"),
    ('C', "constraint"),
    ('c', "cpus-per-task"),
    ('D', "chdir"),
    ('d', "dependency"),
    ('e', "error"),
    ('F', "nodefile"),
    ('G', "gpus"),
    ('i', "input"),
    ('J', "job-name"),
    ('k', "no-kill"),
    ('L', "licenses"),
    ('M', "clusters"),
    ('m', "distribution"),
    ('N', "nodes"),
    ('n', "ntasks"),
    ('o', "output"),
    ('p', "partition"),
    ('q', "qos"),
    ('S', "core-spec"),
    ('t', "time"),
    ('w', "nodelist"),
    ('x', "exclude"),
];

/// The option that an environment variable sets, if any.
pub fn of_variable(variable: &str) -> Option<String> {
    let name = match variable {
        "SBATCH_ARRAY_INX" => "array",
        "SBATCH_DEBUG" => "verbose",
        "SBATCH_MEM_PER_NODE" => "mem",
        "SBATCH_TIMELIMIT" => "time",
        "SLURM_CLUSTERS" => "clusters",
        "SLURM_HINT" => "hint",
        _ => variable.strip_prefix("SBATCH_")?,
    };
    Some(name.to_lowercase().replace('_', "-"))
}

/// The options in `words`, each with the position of its word. What is malformed is left for
/// `sbatch` to refuse.
pub fn of_words(words: &[String]) -> Vec<(usize, Setting)> {
    let mut found: Vec<(usize, Setting)> = Vec::new();
    for (position, word) in words.iter().enumerate() {
        if let Some(long) = word.strip_prefix("--") {
            let (name, value) = long.split_once('=').unwrap_or((long, ""));
            found.push((position, (in_full(name).to_owned(), value.to_owned())));
        } else if let Some(letters) = word.strip_prefix('-') {
            let mut letters = letters.chars();
            while let Some(letter) = letters.next() {
                let find = |table: &[(char, &str)]| {
                    table.iter().find(|(short, _)| *short == letter).map(|it| it.1.to_owned())
                };
                let setting = match find(&SHORT_FLAGS) {
                    Some(flag) => (flag, String::new()),
                    None => (
                        find(&SHORT_WITH_VALUE).unwrap_or(letter.into()),
                        letters.by_ref().collect(),
                    ),
                };
                found.push((position, setting));
            }
        } else if let Some((_, (_, value))) = found.last_mut() {
            value.push_str(word);
        }
    }
    found
}

/// `sbatch` refuses an abbreviation that fits several names, so the shortest that fits will do.
fn in_full(name: &str) -> &str {
    let with_short = SHORT_FLAGS.iter().chain(&SHORT_WITH_VALUE).map(|(_, name)| *name);
    let known = with_short.chain(RESERVED).chain(INCIDENTAL).chain(OTHERS);
    known.filter(|full| full.starts_with(name)).min_by_key(|full| full.len()).unwrap_or(name)
}
