//! Any text, as a manifest, a `--set`, a script or a program's argument, is read or refused.

#![no_main]

#[allow(dead_code, unused_imports)]
#[path = "../../../../host/src/manifest/mod.rs"]
mod manifest;
#[path = "../../../../host/src/program/placeholders.rs"]
mod placeholders;

use std::fs;
use std::sync::LazyLock;

const AROUND_SCRIPTS: &str = "name = 'x'
datasets.d.function = 'a.py:f'
problems.p.evaluator.function = 'a.R:f'
implementations.i.function = 'a.py:f'";

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

libfuzzer_sys::fuzz_target!(|text: &str| {
    // A glob that leaves the folder could walk the whole machine.
    if ["\"/", "'/", "../", "..'", "..\"", "\\u", "\\x"]
        .iter()
        .any(|way_out| text.contains(way_out))
    {
        return;
    }
    let write = |name, text| fs::write(FOLDER.path().join(name), text).unwrap();
    assert_eq!(placeholders::fill(text, |_| Vec::new()).unwrap(), text);
    placeholders::named(&[text.to_owned()]);
    write("a.py", text);
    write("a.R", text);
    write("metewand.toml", if text.len().is_multiple_of(4) { AROUND_SCRIPTS } else { text });
    let _ = manifest::Benchmark::load(
        FOLDER.path(),
        &Vec::from_iter(text.parse().ok().filter(|_| text.len() < 60)),
    );
});
