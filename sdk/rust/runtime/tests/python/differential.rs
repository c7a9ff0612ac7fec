//! Python's canonical forms and refusals beside Rust's.

use std::collections::BTreeSet;
use std::io::{BufWriter, Seek, Write};
use std::path::PathBuf;
use std::{env, fs};

use metewand_protocol::json::{JsonError, MAX_DEPTH, canonical, parse};
use serde::de::IgnoredAny;
use serde_json::Value;

use super::generate::{FAULTS, Generator};
use super::python;

/// A canonical form, or a refusal's code.
type Answer = Result<String, String>;

fn answer(outcome: Result<Vec<u8>, JsonError>) -> Answer {
    outcome.map(|bytes| String::from_utf8(bytes).unwrap()).map_err(|error| error.code().into())
}

fn rust_reads(text: &[u8]) -> Answer {
    answer(parse(text).map(|value| canonical(&value).unwrap()))
}

/// Sends all texts through one process. `mode` is `parse`, or `write` to check only the writer.
fn python_answers(mode: &str, texts: &[impl AsRef<[u8]>]) -> Vec<Answer> {
    let mut input = BufWriter::new(tempfile::tempfile().unwrap());
    for text in texts {
        text.as_ref().iter().for_each(|byte| write!(input, "{byte:02x}").unwrap());
        writeln!(input).unwrap();
    }
    let mut input = input.into_inner().unwrap();
    input.rewind().unwrap();
    let mut command = python();
    command.args(["-X", "utf8", "-c", include_str!("answer.py"), mode]).stdin(input);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let answers: Vec<_> = (String::from_utf8(output.stdout).unwrap().lines())
        .map(|line| line.strip_prefix('!').map_or(Ok(line.into()), |code| Err(code.into())))
        .collect();
    assert_eq!(answers.len(), texts.len());
    answers
}

/// Demands equal answers, and gives the kinds that came up, so that a test can show its reach.
fn compare(mode: &str, texts: &[impl AsRef<[u8]>], rust: fn(&[u8]) -> Answer) -> String {
    let mut kinds = BTreeSet::new();
    for (text, python) in texts.iter().zip(python_answers(mode, texts)) {
        let text = text.as_ref();
        assert_eq!(python, rust(text), "{:.2000}", text.escape_ascii().to_string());
        kinds.insert(python.err().unwrap_or("accepted".into()));
    }
    Vec::from_iter(kinds).join(" ")
}

#[test]
fn texts_with_at_most_one_fault_get_the_same_answer() {
    let mut generator = Generator(1);
    let mut texts: Vec<_> = (0..20_000).map(|_| generator.number()).collect();
    texts.extend((0..3000).map(|_| generator.valid(4)));
    for fault in FAULTS.iter().chain(&["0"]) {
        texts.extend((0..30).map(|depth| generator.nest(fault, depth)));
        texts.push(format!("[{}{fault}]", "1,".repeat(5000)));
    }
    assert_eq!(
        compare("parse", &texts, rust_reads),
        "accepted duplicate_keys lone_surrogate non_finite_number unsafe_integer"
    );
}

#[test]
fn values_are_written_or_refused_alike() {
    let mut generator = Generator(2);
    let mut texts: Vec<_> = (0..20_000).map(|_| generator.number()).collect();
    texts.extend((0..3000).map(|_| generator.valid(4)));
    texts.extend((MAX_DEPTH - 3..MAX_DEPTH + 20).map(|depth| generator.nest("0", depth)));
    let rust = |text: &[u8]| {
        answer(match str::from_utf8(text).unwrap().parse::<f64>() {
            Ok(number) => canonical(&number),
            Err(_) => canonical(&serde_json::from_slice::<Value>(text).unwrap()),
        })
    };
    assert_eq!(
        compare("write", &texts, rust),
        "accepted non_finite_number too_deep unsafe_integer"
    );
}

#[test]
fn nesting_is_refused_at_the_same_depth_and_never_overflows_a_stack() {
    let mut generator = Generator(3);
    let mut texts = vec!["[".repeat(500_000), r#"{"a":"#.repeat(100_000)];
    for depth in (MAX_DEPTH - 3..MAX_DEPTH + 4).chain([128, 129, 1000, 20_000]) {
        texts.extend(["0", "[]", "{}", "[[],{}]"].map(|core| generator.nest(core, depth)));
    }
    assert_eq!(compare("parse", &texts, rust_reads), "accepted too_deep");
}

/// Broken syntax can bring a second fault with it, and then either may be the one named.
#[test]
fn mutated_texts_are_accepted_or_refused_alike() {
    let mut generator = Generator(4);
    let mut texts = Vec::new();
    for index in 0..10_000 {
        let text = generator.valid(3);
        let text = if index % 50 == 0 { generator.nest("[]", MAX_DEPTH - 1) } else { text };
        texts.push(generator.mutate(text));
    }
    let (mut accepted, mut refused) = (0, 0);
    for (text, python) in texts.iter().zip(python_answers("parse", &texts)) {
        *if python.is_ok() { &mut accepted } else { &mut refused } += 1;
        let rust = rust_reads(text);
        let is_broken = serde_json::from_slice::<IgnoredAny>(text).is_err();
        let may_differ = is_broken && python.is_err() && rust.is_err();
        assert!(python == rust || may_differ, "{python:?}, {rust:?}: {}", text.escape_ascii());
    }
    assert!(accepted > 1000 && refused > 1000, "{accepted}, {refused}");
}

#[test]
#[ignore = "needs the public JSON test files in METEWAND_JSON_VECTORS"]
fn public_vectors_get_the_same_answer_and_their_published_bytes() {
    let root = PathBuf::from(env::var_os("METEWAND_JSON_VECTORS").expect("METEWAND_JSON_VECTORS"));
    let read = |folder| -> Vec<_> {
        let entries = fs::read_dir(root.join(folder)).unwrap();
        let paths: BTreeSet<_> = entries.map(|entry| entry.unwrap().path()).collect();
        let is_json = |path: &&PathBuf| path.extension().is_some_and(|end| end == "json");
        paths.iter().filter(is_json).map(|path| fs::read_to_string(path).unwrap()).collect()
    };
    let suite = read("json-test-suite");
    assert_eq!(suite.len(), 95);
    assert_eq!(compare("parse", &suite, rust_reads), "accepted duplicate_keys unsafe_integer");

    let mut published: Vec<Answer> = read("rfc8785/output").into_iter().map(Ok).collect();
    // The fifth, `values.json`, holds 1e30.
    published[4] = Err("unsafe_integer".into());
    assert_eq!(python_answers("parse", &read("rfc8785/input")), published);
}
