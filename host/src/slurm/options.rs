//! Reads options as `sbatch` does: from its variables, and from short, long and abbreviated words.

/// An option by its full name, with its value or else an empty one.
pub type Setting = (String, String);

/// The submission depends on its own values for these options, or on their absence.
const RESERVED: &str = "array chdir export-file help job-name open-mode output quiet test-only usage version wait wrap";

/// These options have no say in which nodes a task gets, or in how fast it runs there.
const INCIDENTAL: &str = "account begin comment deadline dependency error export extra get-user-env
    hold input kill-on-invalid-dep licenses mail-type mail-user mem mem-per-cpu mem-per-gpu nice
    no-kill no-requeue parsable priority qos requeue signal time time-min use-min-nodes verbose
    wait-all-nodes wckey";

/// Further options whose abbreviations must be recognized.
const OTHERS: &str = "cpus-per-gpu exclusive hint threads-per-core tres-per-task";

/// The letters of short options, with `=` if the rest of the word is a value and else with `:`.
const SHORT: &str =
    "A=account a=array B=extra-node-info b=begin C=constraint c=cpus-per-task D=chdir
    d=dependency e=error F=nodefile G=gpus H:hold h:help i=input J=job-name k=no-kill L=licenses
    M=clusters m=distribution N=nodes n=ntasks O:overcommit o=output p=partition Q:quiet q=qos
    S=core-spec s:oversubscribe t=time V:version v:verbose W:wait w=nodelist x=exclude";

pub fn is_reserved(name: &str) -> bool {
    RESERVED.split_whitespace().any(|it| it == name)
}

/// An unknown option may choose nodes.
pub fn may_choose_nodes(name: &str) -> bool {
    !is_reserved(name) && !INCIDENTAL.split_whitespace().any(|it| it == name)
}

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
                let entry = SHORT.split_whitespace().find(|entry| entry.starts_with(letter));
                let is_flag = entry.is_some_and(|entry| entry.contains(':'));
                let value = if is_flag { String::new() } else { letters.by_ref().collect() };
                found.push((position, (entry.map_or(letter.into(), |it| it[2..].into()), value)));
            }
        } else if let Some((_, (_, value))) = found.last_mut() {
            value.push_str(word);
        }
    }
    found
}

/// `sbatch` refuses an abbreviation that fits several names, so the shortest that fits will do.
fn in_full(name: &str) -> &str {
    let known = [RESERVED, INCIDENTAL, OTHERS].into_iter().flat_map(str::split_whitespace);
    let known = known.chain(SHORT.split_whitespace().map(|entry| &entry[2..]));
    known.filter(|full| full.starts_with(name)).min_by_key(|full| full.len()).unwrap_or(name)
}
