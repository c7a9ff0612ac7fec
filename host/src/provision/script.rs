//! Reads scripts for what they run: the interpreter on the `#!` line, and words that may be tools.

use std::sync::LazyLock;

use regex::Regex;

/// Python or R without any of these is taken to start no program and to open no library.
const REACHING_OUT: [&str; 12] = [
    "subprocess",
    "system(",
    "system2(",
    "popen(",
    "os.exec",
    "spawn",
    "processx",
    "ctypes",
    "cffi",
    "load_library",
    "dyn.load",
    "pipe(",
];

static QUOTED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""[^"\n]*"|'[^'\n]*'"#).expect("the pattern is valid"));

/// The program that a `#!` line asks for, itself or through `env`, and the options that it is given.
pub fn interpreter(script: &str) -> Option<(&str, Vec<&str>)> {
    let mut line = script.strip_prefix("#!")?.lines().next()?.trim();
    if let Some((first, rest)) = line.split_once([' ', '\t'])
        && first.ends_with("/env")
    {
        line = rest.trim_start().trim_start_matches("-S").trim_start();
    }
    let end = [" -", "\t-"].iter().filter_map(|start| line.find(start)).min();
    let (program, options) = line.split_at(end.unwrap_or(line.len()));
    let options: Vec<_> = options.split_whitespace().collect();
    let is_plain = |word: &&str| word.starts_with('-') && !word.contains(['"', '\'', '\\', '$']);
    // A line with a wrapper in it, further words or the quoting of `env -S` is left to the system.
    (!program.contains(" /") && options.iter().all(is_plain)).then(|| (program.trim_end(), options))
}

/// The text itself is among them, as it may be a path with spaces.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"_-+./".contains(c))
        .chain([text])
        .filter(|word| word.contains(char::is_alphabetic) && !word.contains('\n'))
}

pub fn is_script_by_name(name: &str) -> bool {
    [".sh", ".bash", ".py", ".R", ".r"].iter().any(|ending| name.ends_with(ending))
}

/// The parts of a script that may name a program or library: in Python and R, only the strings.
pub fn commands(name: &str, text: &str) -> Vec<String> {
    let first_line = text.lines().next().filter(|line| line.starts_with("#!")).unwrap_or_default();
    let is_python_or_r = [".py", ".R", ".r"].iter().any(|ending| name.ends_with(ending))
        || ["python", "Rscript"].iter().any(|language| first_line.contains(language));
    if !is_python_or_r {
        let code = text.lines().filter(|line| !line.trim_start().starts_with('#'));
        code.chain([first_line]).map(str::to_owned).collect()
    } else if REACHING_OUT.iter().any(|call| text.contains(call)) {
        let strings = QUOTED.find_iter(text);
        strings.map(|quoted| quoted.as_str().trim_matches(['"', '\'']).to_owned()).collect()
    } else {
        Vec::new()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_interpreter_is_seen() {
        for (line, program, options) in [
            ("#!/usr/bin/env python3\r\nx", "python3", vec![]),
            ("#! /bin/env\tpython3 ", "python3", vec![]),
            ("#!/my env/bin/python", "/my env/bin/python", vec![]),
            ("#!/usr/bin/python3 -sP", "/usr/bin/python3", vec!["-sP"]),
            ("#!/usr/bin/env -S python3  -u -O", "python3", vec!["-u", "-O"]),
        ] {
            assert_eq!(interpreter(line), Some((program, options)), "{line}");
        }
        assert_eq!(interpreter("#!/usr/bin/nice /usr/bin/python3"), None);
    }
}
