//! The cases of `fixtures/vectors` that need no worker.

use std::fs;
use std::path::Path;

use metewand_protocol::json::{canonical, parse};
use metewand_protocol::{Digest, ProblemContractId, WorkerId};
use serde_json::Value;

fn cases(file: &str, list: &str) -> Vec<Value> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../fixtures/vectors").join(file);
    let document: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    document[list].as_array().filter(|cases| !cases.is_empty()).unwrap().clone()
}

fn bytes(text: &Value) -> &[u8] {
    text.as_str().unwrap().as_bytes()
}

#[test]
fn texts_have_their_canonical_form_and_digest() {
    for case in cases("canonical-json.json", "cases") {
        let written = canonical(&parse(bytes(&case["input"])).unwrap()).unwrap();
        assert_eq!(case["canonical"], str::from_utf8(&written).unwrap(), "{}", case["name"]);
        assert_eq!(case["sha256"], Digest::of(&written).to_string(), "{}", case["name"]);
    }
}

#[test]
fn texts_outside_the_domain_are_refused_with_their_code() {
    let byte = |pair: &[u8]| u8::from_str_radix(str::from_utf8(pair).unwrap(), 16).unwrap();
    for case in &cases("errors.json", "json") {
        let text = match case.get("hex") {
            Some(hex) => bytes(hex).chunks(2).map(byte).collect(),
            None => bytes(&case["text"]).to_vec(),
        };
        assert_eq!(case["code"], parse(&text).unwrap_err().code(), "{}", case["name"]);
    }
}

#[test]
fn an_identity_is_a_prefix_and_the_digest_of_its_content() {
    for case in cases("identities.json", "valid") {
        let digest = Digest::of(bytes(&case["content"]));
        let identity = if case["field"] == "worker_id" {
            WorkerId::new(digest).to_string()
        } else {
            ProblemContractId::new(digest).to_string()
        };
        assert_eq!(case["identity"], identity);
    }
}
