//! The journal in which a function's worker notes the files that it uses. Each entry is `r` for
//! read or `w` for written, an absolute path, and a zero byte.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub struct Inputs {
    journal: BufReader<File>,
    /// The beginning of one that is still being written.
    entry: Vec<u8>,
    written: HashSet<PathBuf>,
}

impl Inputs {
    /// Makes one in `folder`, and names it in the worker's `variables`.
    pub fn attach(folder: &Path, variables: &mut BTreeMap<String, String>) -> io::Result<Self> {
        let path = folder.join("inputs");
        let journal = BufReader::new(File::create_new(&path)?);
        variables.insert("METEWAND_INPUTS".to_owned(), path.to_string_lossy().into_owned());
        Ok(Self { journal, entry: Vec::new(), written: HashSet::new() })
    }

    /// What was read since the last call. A worker's own log or cache is left out, or it would
    /// have every run measure again.
    pub fn take(&mut self) -> io::Result<Vec<PathBuf>> {
        let mut read = Vec::new();
        while self.journal.read_until(0, &mut self.entry)? > 0 && self.entry.ends_with(&[0]) {
            match &self.entry[..] {
                [b'r', path @ .., 0] => read.push(OsStr::from_bytes(path).into()),
                [b'w', path @ .., 0] => drop(self.written.insert(OsStr::from_bytes(path).into())),
                _ => {}
            }
            self.entry.clear();
        }
        read.retain(|path| !self.written.contains(path));
        Ok(read)
    }
}
