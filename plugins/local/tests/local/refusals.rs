//! A worker that cannot start is an error that names the cause.

use std::fs::{self, File};

use metewand_plugin_api::Launch;

use crate::worker::*;

#[track_caller]
fn assert_refused(launch: Launch, cause: &str) {
    let error = start(launch).err().expect("a refusal").to_string();
    assert!(error.contains(cause), "{error}");
}

#[test]
fn a_missing_program_is_named() {
    assert_refused(command(&[]), "the command is empty");
    assert_refused(command(&["no-such-solver"]), "`no-such-solver`: No such file");
}

#[test]
fn a_failed_start_is_seen_whatever_numbers_are_attached() {
    if let Some(host) = own_host(&[]) {
        return assert_passes(host);
    }
    for number in 3..32 {
        let mut launch = command(&["no-such-solver"]);
        let null = File::options().write(true).open("/dev/null").unwrap();
        launch.attachment.descriptors.push((number, null.into()));
        assert_refused(launch, "No such file");
    }
}

#[test]
fn a_missing_interpreter_is_blamed_however_the_script_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let within = |launch| Launch { working_dir: folder.path().into(), ..launch };
    // A script written by this process could still be open in another test's fork: ETXTBSY.
    output(within(script("mkdir bin; echo '#!/no/such/python' > bin/solve; chmod +x bin/solve")));
    let bin = folder.path().join("bin").display().to_string();
    for program in [&format!("{bin}/solve"), "bin/solve", "solve"] {
        let mut launch = within(command(&[program]));
        launch.environment.insert("PATH".into(), bin.clone());
        assert_refused(launch, "check its `#!` line");
    }
}

#[test]
fn a_file_that_is_not_executable_gets_its_remedy() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("solve");
    fs::write(&program, "#!/bin/sh\n").unwrap();
    assert_refused(command(&[program.to_str().unwrap()]), "chmod +x");
}

#[test]
fn a_missing_folder_is_not_blamed_on_the_program() {
    let launch = Launch { working_dir: "/no/such/folder".into(), ..command(&["/bin/sh"]) };
    assert_refused(launch, "/no/such/folder");
}

#[test]
fn cores_that_the_machine_lacks_are_named() {
    for core in [1023, 100_000] {
        assert_refused(Launch { cpus: vec![core], ..script("") }, &format!("cores [{core}]"));
    }
}
