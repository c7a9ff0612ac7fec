//! What a worker's project has to compile.

use std::process::Command;

#[test]
fn the_two_crates_bring_no_database_validator_or_argument_parser() {
    let output = Command::new(env!("CARGO"))
        .args(["tree", "--edges=normal,build", "--prefix=none", "--all-features"])
        .args(["--package=metewand-runtime", "--package=metewand-protocol"])
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let tree = String::from_utf8(output.stdout).unwrap();
    let names: Vec<_> = tree.lines().filter_map(|line| line.split(' ').next()).collect();
    assert!(names.contains(&"serde_json"), "{tree}");
    for heavy in ["sqlite", "jsonschema", "clap"] {
        assert!(!names.iter().any(|name| name.contains(heavy)), "{heavy} in\n{tree}");
    }
}
