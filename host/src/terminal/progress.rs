//! Shows how a run is getting on: a bar on a terminal, plain lines elsewhere.

use std::collections::HashSet;
use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::{RED, YELLOW, indented, printable, say};
use crate::record::Series;
use crate::run::{Event, Observer};

/// The bar is redrawn at this pace and no other, which is all that reaches a timed interval.
const TICK: Duration = Duration::from_secs(1);
/// Beyond these, mishaps wait for the closing list.
const MOST_MISHAPS: usize = 20;

pub const ATTEMPTS: &str = "{bar:30} {pos}/{len}{prefix} {elapsed} {wide_msg}";

pub struct Progress {
    bar: Option<ProgressBar>,
    download: Option<ProgressBar>,
    done: u64,
    reused: u64,
    planned: u64,
    /// What may follow the planned attempts, in words to go after their number.
    outlook: String,
    last_shown: Instant,
    mishaps: HashSet<String>,
}

impl Default for Progress {
    fn default() -> Self {
        Self {
            bar: None,
            download: None,
            done: 0,
            reused: 0,
            planned: 0,
            outlook: String::new(),
            last_shown: Instant::now(),
            mishaps: HashSet::new(),
        }
    }
}

impl Observer for Progress {
    fn observe(&mut self, event: &Event) -> anyhow::Result<()> {
        self.download.take_if(|_| !matches!(event, Event::Downloaded { .. }));
        match event {
            Event::Reused(count) => {
                self.done += count;
                self.reused += count;
                self.bar.iter().for_each(|bar| bar.inc(*count));
            }
            Event::Extended { attempts, time_left } => {
                self.planned += attempts;
                self.bar.iter().for_each(|bar| bar.inc_length(*attempts));
                if let Some(left) = time_left {
                    let seconds = left.as_secs_f64().ceil();
                    self.set_outlook(format!("further rounds, for at most {seconds} s more"));
                }
            }
            Event::Began { run, time_budget, .. } => {
                self.planned = run.planned;
                self.bar = std::io::stderr().is_terminal().then(|| bar(run.planned, ATTEMPTS));
                if let Some(budget) = time_budget.map(humantime::format_duration) {
                    self.set_outlook(format!("then further rounds for at most {budget}"));
                }
                if self.bar.is_none() {
                    let (name, outlook) = (printable(&run.benchmark), &self.outlook);
                    say(format!("running {name}: {} attempts{outlook}", run.planned));
                }
            }
            Event::Making(what) if self.planned == 0 => say(format!("making {}", printable(what))),
            Event::Downloaded { bytes, of } => {
                let bar = self.download.get_or_insert_with(|| {
                    bar(of.unwrap_or(0), "{bar:30} {bytes}/{total_bytes} {bytes_per_sec}")
                });
                bar.set_position(*bytes);
            }
            Event::Unmade(key, fault) => {
                let cause = indented(fault.message.as_ref().unwrap_or(&fault.reason), "  ");
                say(format!("{RED}✗{RED:#} {}:\n{}", printable(key), cause.trim_end()));
            }
            Event::Making(what) => self.doing(|| format!("making {what}")),
            Event::Starting { series, is_short }
                if !is_short || self.last_shown.elapsed() >= TICK =>
            {
                self.doing(|| series.to_string())
            }
            Event::Finished { series, attempt, .. } => {
                self.done += 1;
                self.bar.iter().for_each(|bar| bar.inc(1));
                if attempt.outcome.went_wrong() {
                    self.failed(series, attempt.outcome.reason().unwrap_or_default());
                }
            }
            Event::Warning(warning) => {
                self.once(format!("{YELLOW}warning{YELLOW:#}: {}", printable(warning)))
            }
            Event::HandedOver { .. } => self.bar = None,
            Event::Ended => {
                self.bar = None;
                say(format!("measured {}, reused {}", self.done - self.reused, self.reused));
            }
            Event::Starting { .. } | Event::Greeted { .. } => {}
        }
        Ok(())
    }
}

impl Progress {
    fn set_outlook(&mut self, words: String) {
        let outlook = format!(", {words}");
        if outlook != self.outlook {
            self.bar.iter().for_each(|bar| bar.set_prefix(outlook.clone()));
            self.outlook = outlook;
        }
    }

    fn doing(&mut self, what: impl Fn() -> String) {
        match &self.bar {
            Some(bar) => bar.set_message(printable(what())),
            None if self.last_shown.elapsed() >= TICK => say(format!(
                "[{}/{}{}] {}",
                self.done,
                self.planned,
                self.outlook,
                printable(what())
            )),
            None => return,
        }
        self.last_shown = Instant::now();
    }

    fn failed(&mut self, series: &Series, reason: &str) {
        self.once(format!("{RED}✗{RED:#} {}: {}", printable(series), printable(reason)));
    }

    fn once(&mut self, line: String) {
        if self.mishaps.len() < MOST_MISHAPS && self.mishaps.insert(line.clone()) {
            match &self.bar {
                Some(bar) => bar.suspend(|| say(line)),
                None => say(line),
            }
        }
    }
}

pub fn bar(length: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let bar = ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(TICK);
    bar
}
