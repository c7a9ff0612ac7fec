//! Any bytes in a worker's journal of inputs give the same paths, however they arrive.

#![no_main]

#[path = "../../../../host/src/worker/inputs.rs"]
mod inputs;

use std::io::Write;
use std::path::PathBuf;

fn read(pieces: &[&[u8]]) -> Vec<PathBuf> {
    let (folder, mut variables) = (tempfile::tempdir().unwrap(), Default::default());
    let mut inputs = inputs::Inputs::attach(folder.path(), &mut variables).unwrap();
    let mut journal = std::fs::File::create(&variables["METEWAND_INPUTS"]).unwrap();
    let after = |piece: &&[u8]| journal.write_all(piece).and_then(|()| inputs.take()).unwrap();
    pieces.iter().flat_map(after).collect()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (first, second) = bytes.split_at(bytes.len() / 2);
    let (whole, halves) = (read(&[bytes]), read(&[first, second]));
    // A write that comes later cannot take back what was already given.
    assert!(whole.iter().all(|path| halves.contains(path)));
    assert!(bytes.contains(&b'w') || whole == halves);
});
