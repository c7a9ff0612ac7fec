//! What any Unix can do.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;
use std::process::Child;
use std::time::{Duration, Instant};

use wait4::{ResUse, Wait4};

use super::Touch;

/// Without notifications every path counts as touched, and its stamp decides.
pub struct Watcher(usize);

impl Watcher {
    pub fn new<'a>(paths: impl Iterator<Item = &'a Path>) -> Self {
        Self(paths.count())
    }

    pub fn is_complete(&self) -> bool {
        false
    }

    pub fn touched(&mut self) -> BTreeMap<usize, Touch> {
        (0..self.0).map(|index| (index, Touch::Handled)).collect()
    }
}

pub fn is_noexec(_: &Path) -> bool {
    false
}

pub fn is_open_for_writing(_: File) -> bool {
    false
}

pub fn cores_by_kind() -> Vec<Vec<usize>> {
    Vec::new()
}

pub fn memory_allowance() -> Option<u64> {
    None
}

pub type Claim = ();

pub fn claim(_: usize, _: u32) -> Option<Claim> {
    None
}

pub fn move_to(_: &[usize]) {}

pub fn start_writeback(_: &File, _: u64, _: u64) {}

pub fn spare_access_time(_: impl std::os::fd::AsFd) {}

pub fn adopt_orphans() {}

pub fn await_child(child: &mut Child) -> io::Result<(ResUse, Instant, Option<Duration>)> {
    Ok((child.wait4()?, Instant::now(), None))
}

pub fn processor() -> Option<String> {
    None
}

pub fn memory_bytes() -> Option<u64> {
    None
}
