//! Tells what a further run measures, and why.

use std::process::Command;

use super::{Bench, Running, column, text};

impl Bench {
    /// Runs the manifest as it stands, and gives the implementation of each new attempt.
    #[track_caller]
    pub fn measured(&self) -> String {
        self.measured_by(self.metewand().arg("run"))
    }

    #[track_caller]
    pub fn measured_by(&self, command: &mut Command) -> String {
        let has_run = self.dir.join(".metewand").exists();
        let before = if has_run { column(&self.export(&[]), "/attempt_id") } else { Vec::new() };
        let rows = self.finish(Running::start(command), 0).rows;
        let new = rows.iter().filter(|row| !before.contains(&row["attempt_id"]));
        let mut names: Vec<_> = new.map(|row| text(&row["implementation"])).collect();
        names.sort();
        names.join(" ")
    }

    /// All that `plan` gives as reasons to measure.
    #[track_caller]
    pub fn reasons(&self) -> String {
        let plan = self.json(&["plan"]);
        let reasons = column(plan["entries"].as_array().unwrap(), "/reasons");
        let reasons = reasons.iter().flat_map(|reasons| reasons.as_array().unwrap());
        reasons.map(text).collect::<Vec<_>>().join("; ")
    }
}
