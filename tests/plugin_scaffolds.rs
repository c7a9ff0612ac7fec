//! `metewand scaffold`, for launchers, transports and validators.

use std::fs;
use std::path::Path;

use crate::builder::{Bench, Plugins, assert_mentions, column, text};

/// Shared by the crates, so that their dependencies are compiled once.
const TARGET: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/scaffolded-plugins");

struct Scaffold<'a> {
    bench: &'a Bench,
    name: String,
    /// The manifest's line, as the command printed it.
    choice: String,
}

impl<'a> Scaffold<'a> {
    fn new(bench: &'a Bench, kind: &str) -> Self {
        let name = format!("my_{kind}");
        let output = bench.start(&["scaffold", kind, &name, "--language", "rust"]).wait(0);
        let said = output.stdout + &output.stderr;
        let choice = said.lines().find_map(|line| line.split_once("in the manifest: "));
        let scaffold = Self { bench, name, choice: choice.unwrap().1.to_owned() };
        scaffold.cargo("test");
        scaffold.build();
        scaffold
    }

    fn cargo(&self, verb: &str) {
        let mut cargo = self.bench.command("cargo");
        cargo.arg(verb).current_dir(self.bench.dir.join("plugins").join(&self.name));
        let output = self.bench.with_cargo(&mut cargo).env("CARGO_TARGET_DIR", TARGET).output();
        let output = output.unwrap();
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success() && !said.contains("warning: unused"), "{said}");
        assert!(verb != "test" || said.contains("1 passed"), "{said}");
    }

    /// Puts a debug build where a release build would be.
    fn build(&self) {
        self.cargo("build");
        let file = format!("lib{}.so", self.name);
        let library = fs::read(Path::new(TARGET).join("debug").join(&file)).unwrap();
        self.bench.file(&format!("plugins/{}/target/release/{file}", self.name), library);
    }

    fn change(&self, old: &str, new: &str) {
        let name = format!("plugins/{}/src/lib.rs", self.name);
        let source = fs::read_to_string(self.bench.dir.join(&name)).unwrap();
        assert_mentions(&source, &[old, "#![forbid(unsafe_code)]"]);
        self.bench.file(&name, source.replace(old, new));
        self.build();
    }
}

#[test]
#[ignore = "needs Cargo's registry, and a minute to compile"]
fn each_kind_works_as_it_is_and_a_change_shows_in_the_next_run() {
    let bench = Bench::new(Plugins::BuiltIn);
    let scaffolds = ["launcher", "transport", "validator"].map(|kind| Scaffold::new(&bench, kind));
    let choices = scaffolds.each_ref().map(|scaffold| scaffold.choice.as_str()).join("\n");
    let run = |answer: i32, status| {
        let solver = format!("implementations.solver.parameters.answer = {answer}");
        bench.run(&format!("{solver}\n[plugins.implementation]\n{choices}"), status).rows
    };
    let [launcher, transport, validator] = &scaffolds;
    let variable = |name: &str| {
        run(0, 0);
        let hello =
            bench.asked("hello").into_iter().rfind(|hello| hello["role"] == "implementation");
        hello.unwrap()["seen"]["environment"][name].take()
    };

    assert!(variable("MINE").is_null());
    let setting = r#"launch.environment.insert("MINE".into(), "yes".into()); local::spawn("#;
    launcher.change("local::spawn(", setting);
    assert_eq!(variable("MINE"), "yes");

    assert_eq!(variable("METEWAND_PROTOCOL_READ_FD"), "3");
    transport.change("pipes(3, 4)", "pipes(20, 21)");
    assert_eq!(variable("METEWAND_PROTOCOL_READ_FD"), "20");

    // The manual's example takes the place of `validate`.
    let (_, example) = include_str!("../docs/plugins.md").split_once("```rust").unwrap();
    let (example, _) = example.split_once("```").unwrap();
    let head = "impl Validator for Plugin {";
    validator.change(head, &format!("{head}{example}}}\nimpl Plugin {{"));
    assert_eq!(column(&run(6, 0), "/status"), ["ok"]);
    assert_mentions(text(&run(0, 1)[0]["reason"]), &["not positive"]);
}
