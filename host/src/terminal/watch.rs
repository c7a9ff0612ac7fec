//! Shows how work is getting on that others are doing.

use std::io::IsTerminal;

use indicatif::ProgressBar;

use super::progress::{ATTEMPTS, bar};
use super::{printable, say};

#[derive(Default)]
pub struct Watch {
    bar: Option<ProgressBar>,
    last_line: String,
}

impl Watch {
    pub fn show(&mut self, done: u64, planned: u64, state: &str) {
        let line = format!("[{done}/{planned}] {state}");
        if std::io::stderr().is_terminal() {
            let bar = self.bar.get_or_insert_with(|| bar(planned, ATTEMPTS));
            bar.set_position(done);
            bar.set_message(printable(state));
        } else if line != self.last_line {
            say(&line);
            self.last_line = line;
        }
    }
}
