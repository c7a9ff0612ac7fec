//! Canonical files, envelopes and inventories.

use std::fs;
use std::os::unix::fs::symlink;

use metewand_runtime::worker_sdk::{
    read_json, write_dataset_manifest, write_json, write_metrics, write_result,
};
use serde_json::json;
use tempfile::tempdir;

/// The example of FIPS 180.
const SHA256_OF_ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

#[test]
fn json_files_are_canonical_and_read_strictly() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("data.json");
    write_json(&path, json!({"b": 1.0, "a": [1e-7, -0.0]})).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), r#"{"a":[1e-7,0],"b":1}"#);
    assert_eq!(read_json(&path).unwrap(), json!({"a": [1e-7, 0], "b": 1}));
    assert!(write_json(&path, [f64::NAN]).unwrap_err().to_string().contains("NaN"));

    fs::write(&path, r#"{"a":1,"a":1}"#).unwrap();
    let error = read_json(&path).unwrap_err().to_string();
    assert!(error.contains("data.json") && error.contains("twice"), "{error}");
}

#[test]
fn standard_envelopes_hold_an_object_and_name_no_schema() {
    let folder = tempdir().unwrap();
    let text = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    assert_eq!(write_result(folder.path(), json!({"x": 1})).unwrap(), "result.json");
    write_metrics(folder.path().join("m"), json!({"y": 2})).unwrap();
    assert!(write_result(folder.path(), [1]).is_err());
    assert!(write_metrics(folder.path().join("m"), "{}").is_err());
    assert_eq!(text("result.json"), r#"{"data":{"x":1},"files":[],"schema_version":1}"#);
    assert_eq!(text("m"), r#"{"data":{"y":2},"schema_version":1}"#);
}

#[test]
fn an_inventory_is_sorted_by_bytes_with_sizes_digests_and_media_types() {
    let folder = tempdir().unwrap();
    fs::create_dir(folder.path().join("a")).unwrap();
    let files = [("a/b", "x/nested"), ("a.txt", "text/plain"), ("Z", "x/capital")];
    for (name, _) in files {
        fs::write(folder.path().join(name), "abc").unwrap();
    }
    let manifest = write_dataset_manifest(folder.path(), &files).unwrap();
    let entries = [files[2], files[1], files[0]].map(|(path, media_type)| {
        json!({"media_type": media_type, "path": path, "sha256": SHA256_OF_ABC, "size_bytes": 3})
    });
    assert_eq!(
        read_json(folder.path().join(manifest)).unwrap(),
        json!({"complete": true, "files": entries, "schema_version": 1})
    );
}

#[test]
fn an_inventory_refuses_unsafe_repeated_linked_and_missing_paths() {
    let folder = tempdir().unwrap();
    let at = |name| folder.path().join(name);
    fs::create_dir(at("d")).unwrap();
    for name in ["a", "d/b", "x\\y", "dataset-manifest.json"] {
        fs::write(at(name), "old").unwrap();
    }
    symlink("a", at("link")).unwrap();
    symlink("d", at("linked")).unwrap();
    let absolute = at("a");
    let unsafe_names = ["", "./a", "d/../a", "d//b", "x\\y", absolute.to_str().unwrap()];
    let unfit_names = ["d/b", "link", "linked/b", "d", "missing", "dataset-manifest.json"];
    for name in unsafe_names.into_iter().chain(unfit_names) {
        let files = [("d/b", "text/plain"), (name, "text/plain")];
        assert!(write_dataset_manifest(folder.path(), &files).is_err(), "{name}");
        assert_eq!(fs::read_to_string(at("dataset-manifest.json")).unwrap(), "old");
    }
    write_dataset_manifest(folder.path(), &[("d/b", "text/plain"), ("a", "text/plain")]).unwrap();
}

#[test]
fn no_manifest_is_written_through_a_link() {
    let [folder, outside] = [(); 2].map(|()| tempdir().unwrap());
    for name in ["result.json", "dataset-manifest.json"] {
        symlink(outside.path().join(name), folder.path().join(name)).unwrap();
    }
    assert!(write_result(folder.path(), json!({})).is_err());
    assert!(write_dataset_manifest(folder.path(), &[]).is_err());
    assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 0);
}
