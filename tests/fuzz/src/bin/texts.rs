//! Any bytes, as a file of `/proc`, a requirements file, a script, an answer of Slurm's or a
//! `--shard`, are read or refused.

#![no_main]
#![allow(dead_code)]

#[path = "../../../../host/src/slurm/answers.rs"]
mod answers;
#[path = "../../../../host/src/system/linux.rs"]
mod linux;
#[path = "../../../../plugin-api/src/local/procfs.rs"]
mod procfs;
#[path = "../../../../host/src/provision/environments/requirements.rs"]
mod requirements;
#[path = "../../../../host/src/provision/script.rs"]
mod script;
#[path = "../../../../host/src/plan/share.rs"]
mod share;

use std::sync::LazyLock;

use metewand_protocol::{Digest, RelativePath};

/// `linux` expects it of its parent.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
enum Touch {
    Handled,
    MaybeWritten,
    Written,
}

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = &*String::from_utf8_lossy(bytes);
    as_proc(text);
    as_requirements(bytes, text);
    as_script(text);
    let _ = (answers::job(text), answers::tasks(text), answers::most_tasks(text));
    let _ = text.parse().map(|shard: share::Shard| shard.of(vec![vec![(0, 0), (1, 0), (0, 1)]]));
    assert!(text.parse::<Digest>().iter().all(|digest| digest.to_string() == text));
    assert!(text.parse::<RelativePath>().iter().all(|path| {
        path.as_ref().components().all(|part| matches!(part, std::path::Component::Normal(_)))
    }));
});

fn as_proc(text: &str) {
    let _ = (procfs::memory(text), procfs::pages(text), procfs::reaped_and_threads(text));
    let _ = (procfs::schedule(text), procfs::last_pid(text));
    let _ = (linux::processor_in(text), linux::memory_bytes_in(text), linux::cpu_list(text));
    assert!(procfs::libraries(text).iter().all(|path| path.is_absolute()));
    procfs::each_pid(text.as_bytes(), |pid| assert!(pid.as_raw() > 0));
    let named = format!("1 ({text}) S 1 1 1 0 -1 0 0 0 0 0 0 0 60 40 20 0 3 0\n");
    assert_eq!(procfs::reaped_and_threads(&named), Some((std::time::Duration::from_secs(1), 3)));
}

fn as_requirements(bytes: &[u8], text: &str) {
    let _ = (requirements::local_path(text, FOLDER.path()), requirements::is_branch(text));
    // An inclusion with a slash could read any file of the machine.
    let within: Vec<_> = bytes.iter().copied().filter(|&byte| byte != b'/').collect();
    std::fs::write(FOLDER.path().join("a"), within).unwrap();
    assert!(requirements::expanded(&["-r a".to_owned()], FOLDER.path()).len() <= 1 + bytes.len());
}

fn as_script(text: &str) {
    assert!(script::interpreter(text).is_none_or(|(program, _)| !program.contains('\n')));
    for command in ["a.py", "a"].iter().flat_map(|name| script::commands(name, text)) {
        assert!(script::words(&command).all(|word| text.contains(word)));
    }
}
