//! Where a run takes place.

use std::path::Path;
use std::process::{Command, Stdio};

use nix::sys::utsname::uname;
use nix::unistd::{SysconfVar, sysconf};

use super::platform;
use crate::record::Machine;

pub fn machine() -> anyhow::Result<Machine> {
    let names = uname()?;
    // Times from the slower cores of a processor cannot be compared with those from its fastest.
    let unusable_kinds = platform::cores_by_kind().iter().take_while(|it| it.is_empty()).count();
    let processor = platform::processor().map(|name| match unusable_kinds {
        0 => name,
        faster => format!("{name} on efficiency cores (tier {})", faster + 1),
    });
    Ok(Machine {
        hostname: names.nodename().to_string_lossy().into_owned(),
        os: std::env::consts::OS.to_owned(),
        kernel: names.release().to_string_lossy().into_owned(),
        architecture: std::env::consts::ARCH.to_owned(),
        processor,
        cores: sysconf(SysconfVar::_NPROCESSORS_ONLN)?.unwrap_or(1).try_into()?,
        memory_bytes: platform::memory_bytes(),
    })
}

/// The commit checked out in `dir`, if it is in a repository and git is installed.
pub fn git_commit(dir: &Path) -> Option<String> {
    let output = Command::new("git")
        .args(["rev-parse", "--verify", "HEAD"])
        .current_dir(dir)
        .stdin(Stdio::null())
        .output()
        .ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
