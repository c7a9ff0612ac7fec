//! `metewand compare`

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::Exit;
use super::exit::WrongUsage;
use super::options::{Output, OutputDir};
use crate::compare::{Comparison, open_store, read, restore_parameters};
use crate::results::staleness;
use crate::{export, terminal};

/// Find regressions: between two sets of results, or against one implementation within a run
#[derive(Args)]
pub struct Compare {
    /// An output directory or a JSON-lines export. With --baseline, also a manifest or its folder
    #[arg(required_unless_present = "baseline")]
    base: Option<PathBuf>,
    /// The output directory or JSON-lines export to hold against it
    #[arg(required_unless_present = "baseline", conflicts_with_all = ["baseline", "output_dir"])]
    new: Option<PathBuf>,
    /// Hold the other implementations against this one
    #[arg(long, value_name = "IMPLEMENTATION")]
    baseline: Option<String>,
    #[command(flatten)]
    output_dir: OutputDir,
    /// The largest change for the worse that passes
    #[arg(long, default_value = "5%", value_parser = percentage)]
    threshold: f64,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    /// For a pull request
    Markdown,
}

impl Compare {
    pub fn execute(self, output: Output) -> Result<Exit> {
        let base = self.base.as_deref().unwrap_or(Path::new("."));
        let (mut comparison, caveats) = match (&self.baseline, &self.new) {
            (Some(baseline), _) => {
                let (results, caveat) = read(&self.one_run(base))?;
                (Comparison::against(&results, baseline, self.threshold)?, [caveat, None])
            }
            (None, Some(new)) => {
                let ((mut before, of_base), (mut after, of_new)) = (read(base)?, read(new)?);
                if !base.is_dir() {
                    restore_parameters(&mut before, &after);
                }
                if !new.is_dir() {
                    restore_parameters(&mut after, &before);
                }
                (Comparison::between(&before, &after, self.threshold), [of_base, of_new])
            }
            (None, None) => Err(WrongUsage("name BASE and NEW, or a --baseline".to_owned()))?,
        };
        caveats.iter().flatten().for_each(|caveat| comparison.fail_as_unfinished(caveat));
        // BASE is meant to be older than the sources.
        let latest = self.new.clone().unwrap_or_else(|| self.one_run(base));
        if latest.is_dir()
            && let Some(remark) = staleness(&open_store(&latest)?)?
        {
            comparison.sentence += &format!(" {remark}");
        }
        let text = || match self.format {
            Format::Text => terminal::comparison(&comparison),
            Format::Markdown => export::comparison(&comparison),
        };
        output.print(|| &comparison, text)?;
        Ok(if comparison.passed { Exit::Success } else { Exit::AttemptWentWrong })
    }

    fn one_run(&self, path: &Path) -> PathBuf {
        let is_manifest = path.extension().is_some_and(|extension| extension == "toml");
        match is_manifest || self.output_dir.is_given() {
            true => self.output_dir.beside(path),
            false => path.to_owned(),
        }
    }
}

/// The sign is required, since 0.5 could mean a half or a two-hundredth.
fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.strip_suffix('%').or((text == "0").then_some(text));
    let percent = number.and_then(|number| number.trim().parse::<f64>().ok());
    let percent = percent.filter(|percent| percent.is_finite() && *percent >= 0.0);
    percent.map(|percent| percent / 100.0).ok_or("write a percentage, such as 5%")
}
