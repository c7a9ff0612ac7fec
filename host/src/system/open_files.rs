//! The limit on open files, which some systems set as low as 256.

use nix::sys::resource::{Resource, getrlimit, setrlimit};

/// Raises the limit as near to `count` as is allowed. Workers inherit it, so it goes no higher.
pub fn allow_open_files(count: u64) {
    if let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE) {
        // If this is refused and descriptors run out, that error says what to do.
        let _ = setrlimit(Resource::RLIMIT_NOFILE, soft.max(count.min(hard)), hard);
    }
}
