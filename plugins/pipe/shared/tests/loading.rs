//! The loader, on real shared libraries and damaged copies of them.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};

use metewand_plugin_api::loader::{LoadError, load};
use metewand_plugin_api::{Digest, Library, Received, Role, Setup};

fn built(name: &str) -> PathBuf {
    let file = format!("{DLL_PREFIX}metewand_{name}{DLL_SUFFIX}");
    std::env::current_exe().unwrap().with_file_name(file)
}

fn names(library: Library) -> Vec<String> {
    let plugins = library.plugins().unwrap();
    plugins.iter().map(|plugin| format!("{} {}", plugin.kind, plugin.name)).collect()
}

fn refusal(path: &Path) -> LoadError {
    load(path, None).err().expect("a refusal")
}

fn refusal_of(bytes: &[u8]) -> LoadError {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    refusal(file.path())
}

#[test]
fn several_libraries_work_at_once() {
    let [pipe, local] = ["pipe", "local"].map(|name| load(&built(name), None).unwrap().0);
    assert_eq!(names(pipe), ["transport pipe"]);
    assert_eq!(names(local), ["launcher local"]);

    let setup = Setup::new(Role::Implementation, "/".into());
    let (mut channel, attachment) = pipe.transport("pipe", &setup).unwrap().open().unwrap();
    assert_eq!(channel.receive().unwrap(), Received::Nothing);
    assert_eq!(attachment.descriptors.len(), 2);
    assert!(pipe.launcher("pipe", &setup).is_err());
}

#[test]
#[cfg(target_os = "linux")]
fn overwriting_the_file_leaves_the_loaded_library_alone() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let [first, second] = ["pipe", "local"].map(|name| {
        fs::copy(built(name), &file).unwrap();
        load(file.path(), None).unwrap().0
    });
    assert_eq!(names(first), ["transport pipe"]);
    assert_eq!(names(second), ["launcher local"]);
}

#[test]
fn only_the_pinned_digest_is_loaded() {
    let path = built("pipe");
    let digest = Digest::of(&fs::read(&path).unwrap());
    assert_eq!(load(&path, Some(digest)).unwrap().1, digest);
    let wrong = load(&path, Some(Digest::of(b""))).err();
    assert!(matches!(wrong, Some(LoadError::WrongDigest { found, .. }) if found == digest));
}

#[test]
fn what_is_no_library_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    assert!(matches!(refusal(&folder.path().join("missing")), LoadError::Unreadable(_)));
    assert!(matches!(refusal(folder.path()), LoadError::NoLibrary));
    assert!(matches!(refusal_of(b""), LoadError::NoLibrary));
    assert!(matches!(refusal_of(b"[package]\nname = \"plugin\"\n"), LoadError::NoLibrary));
}

#[test]
fn a_truncated_library_is_refused() {
    let bytes = fs::read(built("pipe")).unwrap();
    for length in [32, 4096, bytes.len() / 2, bytes.len() - 1] {
        assert!(matches!(refusal_of(&bytes[..length]), LoadError::Truncated), "{length}");
    }
}

/// The pipe library with the first byte of each `text` in it changed.
fn spoiled(text: &[u8]) -> Vec<u8> {
    let mut bytes = fs::read(built("pipe")).unwrap();
    for start in 0..bytes.len() {
        if bytes[start] == text[0] && bytes[start..].starts_with(text) {
            bytes[start] = b'X';
        }
    }
    bytes
}

#[test]
fn a_library_without_the_export_is_no_plugin() {
    assert!(matches!(refusal_of(&spoiled(b"root_bmodule_bloader")), LoadError::NoPlugin));
}

#[test]
fn an_unknown_header_is_another_abi() {
    assert!(matches!(refusal_of(&spoiled(b"stable library for Rust")), LoadError::OtherAbi(_)));
}
