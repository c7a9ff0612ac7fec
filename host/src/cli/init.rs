//! `metewand init`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::{Exit, Output};
use crate::scaffold::{self, Starter};

/// Write a benchmark that runs as it is
#[derive(Args)]
pub struct Init {
    /// Its folder [default: the current one]
    dir: Option<PathBuf>,
    #[arg(long, value_enum, ignore_case = true, default_value = "python")]
    language: Starter,
}

impl Init {
    pub fn execute(self, output: Output) -> Result<Exit> {
        super::scaffold::report(
            &scaffold::init(&self.dir.unwrap_or_default(), self.language)?,
            output,
        )
    }
}
