//! A folder that lasts for one check.

use std::path::PathBuf;
use std::{env, fs, io};

pub struct Scratch(pub PathBuf);

impl Scratch {
    pub fn new() -> io::Result<Self> {
        let template = env::temp_dir().canonicalize()?.join("metewand-conformance-XXXXXX");
        Ok(Self(nix::unistd::mkdtemp(&template)?))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}
