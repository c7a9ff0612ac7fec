//! Any bytes in a `.npy` file give findings or none, and never an error of the validator's own.

#![no_main]

use std::sync::LazyLock;

use metewand_plugin_api::serde_json::json;
use metewand_plugin_api::{Library, Role, Setup, Subject, Validator};

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());
static ARRAYS: LazyLock<Box<dyn Validator>> = LazyLock::new(|| {
    // The fuzzer would abort on a panic that the validator catches and reports as a finding.
    drop(std::panic::take_hook());
    let setup =
        json!({"role": Role::Implementation, "options": {"finite": true}, "benchmark_dir": "."});
    let setup: Setup = serde_json::from_value(setup).unwrap();
    Library::from(metewand_plugin_arrays::catalog()).validator("arrays", &setup).unwrap()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    std::fs::write(FOLDER.path().join("a.npy"), bytes).unwrap();
    let file = json!({"path": "a.npy", "sha256": "0".repeat(64), "size_bytes": bytes.len(), "media_type": "application/x-npy"});
    let document = json!({"schema_version": 1, "data": {}, "files": [file]});
    ARRAYS
        .validate(&Subject {
            directory: FOLDER.path().to_owned(),
            manifest: "result.json".to_owned(),
            document,
        })
        .unwrap();
});
