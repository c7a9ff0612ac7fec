use std::fs;
use std::sync::atomic::{AtomicU32, Ordering};

use metewand_plugin_api::*;

use crate::{Flaw, Flawed, assert_caught, flawed};

const FLAWS: &[Flaw] = &[
    ("expects files", "answer with findings", "`problem_evaluator`, it panicked"),
    ("expects data", "answer with findings", "`dataset_materializer`, it panicked"),
    ("expects JSON", "answer with findings", "on odd output"),
    ("counts", "give the same answer twice", "expected"),
    ("writes", "leave the folder untouched", "changed"),
    ("modest", "find nothing if it has no checks", "expected []"),
];

#[test]
fn each_flaw_of_a_validator_is_caught() {
    assert_caught(Kind::Validator, || Catalog::new("1").validator("flawed", flawed), FLAWS);
}

impl Validator for Flawed {
    fn validate(&self, subject: &Subject) -> Result<Vec<Finding>> {
        static CALLS: AtomicU32 = AtomicU32::new(0);
        let data = subject.directory.join("data.json");
        match self.flaw.as_str() {
            "expects files" => assert!(subject.document["files"].is_array()),
            "expects data" => assert!(subject.document["data"].is_object()),
            "expects JSON" if data.exists() => {
                serde_json::from_slice::<serde_json::Value>(&fs::read(data)?)?;
            }
            "counts" => {
                return Ok(vec![Finding::new(CALLS.fetch_add(1, Ordering::Relaxed).to_string())]);
            }
            "writes" => fs::write(subject.directory.join(&subject.manifest), "")?,
            _ => {}
        }
        Ok(vec![Finding::new("never good enough")])
    }

    fn has_checks(&self) -> bool {
        self.flaw != "modest"
    }
}
