//! What the three envelopes accept and refuse.

use metewand_protocol::{
    DatasetManifest, Digest, EnvelopeError, MetricsEnvelope, RelativePath, ResultEnvelope, json,
};
use serde_json::{Value, json};

/// What `printf abc | sha256sum` prints.
const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

fn file(path: &str) -> Value {
    json!({"path": path, "sha256": ABC, "size_bytes": 3, "media_type": "text/plain"})
}

fn bytes(document: Value) -> Vec<u8> {
    json::canonical(&document).unwrap()
}

fn dataset(files: &[Value]) -> Vec<u8> {
    bytes(json!({"schema_version": 1, "complete": true, "files": files}))
}

fn result(files: &[Value]) -> Vec<u8> {
    bytes(json!({"schema_version": 1, "data": {"x": 0.5}, "files": files, "schema": "s.json"}))
}

/// The error for an inventory, which datasets and results must agree on.
fn refusal(files: &[Value]) -> EnvelopeError {
    let error = DatasetManifest::parse(&dataset(files)).unwrap_err();
    assert_eq!(ResultEnvelope::parse(&result(files)).unwrap_err(), error);
    error
}

fn refused_field(error: EnvelopeError) -> String {
    match error {
        EnvelopeError::Shape(error) => error.field,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_digest_is_sha256_in_lowercase_hex() {
    assert_eq!(Digest::of(b"abc").to_string(), ABC);
    assert_eq!(Digest::of_reader(&b"abc"[..]).unwrap(), (ABC.parse().unwrap(), 3));
}

#[test]
fn envelopes_are_written_as_they_were_read() {
    // In UTF-8 order, which differs here from that of components and of UTF-16.
    let mut files = ["a.b", "a/..b", "\u{e000}", "\u{10000}"].map(file);
    files[0]["representation"] = json!({"shape": [], "byte_order": "not_applicable"});
    let (dataset, result) = (dataset(&files), result(&files));
    assert_eq!(DatasetManifest::parse(&dataset).unwrap().to_bytes(), Ok(dataset));
    assert_eq!(ResultEnvelope::parse(&result).unwrap().to_bytes(), Ok(result));
    let metrics = bytes(json!({"schema_version": 1, "data": {}}));
    assert_eq!(MetricsEnvelope::parse(&metrics).unwrap().to_bytes(), Ok(metrics));
}

#[test]
fn an_inventory_is_sorted_and_has_no_repeats() {
    let [a, b] = ["a", "b"].map(|path| path.parse::<RelativePath>().unwrap());
    assert_eq!(refusal(&[file("a"), file("a")]), EnvelopeError::RepeatedPath(a.clone()));
    let unsorted = EnvelopeError::Unsorted { earlier: b, later: a };
    assert_eq!(refusal(&[file("b"), file("a")]), unsorted);

    let mut envelope = ResultEnvelope::parse(&result(&[file("a"), file("b")])).unwrap();
    envelope.files.reverse();
    assert_eq!(envelope.to_bytes().unwrap_err(), unsorted);
    let files = envelope.files;
    assert_eq!(DatasetManifest { files }.to_bytes().unwrap_err(), unsorted);
}

#[test]
fn a_path_is_relative_and_normalized() {
    for path in ["", "/a", "a/", "a//b", ".", "./a", "a/../b", "..", "a\\b", "a\0"] {
        assert_eq!(refused_field(refusal(&[file(path)])), "files[0].path", "{path:?}");
    }
}

#[test]
fn a_wrong_entry_is_refused_by_the_name_of_its_field() {
    let refusal_with = |key: &str, value| {
        let mut entry = file("b");
        entry[key] = value;
        refusal(&[file("a"), entry])
    };
    for (key, value, inner) in [
        ("sha256", json!(ABC.to_uppercase()), ""),
        ("sha256", json!(ABC[1..]), ""),
        ("size_bytes", json!(-1), ""),
        ("mode", json!(420), ""),
        ("representation", json!(null), ""),
        ("representation", json!({"shape": [2, 0.5]}), ".shape[1]"),
        ("representation", json!({"byte_order": "middle"}), ".byte_order"),
    ] {
        assert_eq!(refused_field(refusal_with(key, value)), format!("files[1].{key}{inner}"));
    }
    let empty = EnvelopeError::EmptyRepresentation("b".parse().unwrap());
    assert_eq!(refusal_with("representation", json!({})), empty);
}

#[test]
fn a_wrong_document_is_refused() {
    for (document, field) in [
        (json!([1, {}]), ""),
        (json!({"data": {}}), "schema_version"),
        (json!({"schema_version": 2, "data": {}}), "schema_version"),
        (json!({"schema_version": 1, "data": []}), "data"),
        (json!({"schema_version": 1, "data": {}, "schema": null}), "schema"),
        (json!({"schema_version": 1, "data": {}, "files": []}), "files"),
    ] {
        assert_eq!(refused_field(MetricsEnvelope::parse(&bytes(document)).unwrap_err()), field);
    }
    let incomplete = bytes(json!({"schema_version": 1, "complete": false, "files": []}));
    assert_eq!(DatasetManifest::parse(&incomplete), Err(EnvelopeError::Incomplete));
    let not_a_number = MetricsEnvelope::parse(br#"{"schema_version":1,"data":{"loss":NaN}}"#);
    assert_eq!(not_a_number, Err(json::JsonError::NonFinite.into()));
}
