//! The exit statuses, and which error gives which.

use serde_json::json;

use super::Output;
use crate::manifest::WrongManifest;
use crate::plan::NothingSelected;
use crate::results::NoSuchAttempt;
use crate::run::{CostlyRerun, Interrupted};
use crate::scaffold::CannotScaffold;
use crate::store::{NoResults, is_damaged, lacks_room};
use crate::terminal;

#[derive(Clone, Copy)]
pub enum Exit {
    Success = 0,
    AttemptWentWrong = 1,
    WrongUsage = 2,
    HostFailed = 3,
    Interrupted = 130,
}

/// A command that cannot be carried out as it was typed.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct WrongUsage(pub String);

impl Exit {
    pub fn report(error: &anyhow::Error, output: Output) -> Self {
        if error.is::<Interrupted>() {
            terminal::say(error);
            return Self::Interrupted;
        }
        let mut message = format!("{error:#}");
        if lacks_room(error) {
            message += "\nThe disk is full, or over its quota. Make room, as `metewand clean` may, and try again; finished attempts are kept.";
        } else if is_damaged(error) {
            message += "\nThe database of the results is damaged. Restore the output directory from a backup, or measure again with `metewand run --fresh`, which sets the damaged file aside.";
        }
        if message.contains("Too many open files") {
            message += "\nRaise the limit with `ulimit -n`, or lower `jobs`.";
        }
        match error.downcast_ref::<WrongManifest>() {
            Some(rendered) => terminal::say(rendered),
            None => terminal::error(&message),
        }
        let is_usage = error.is::<WrongManifest>()
            || error.is::<WrongUsage>()
            || error.is::<NothingSelected>()
            || error.is::<CostlyRerun>()
            || error.is::<NoResults>()
            || error.is::<crate::compare::BadInput>()
            || error.is::<NoSuchAttempt>()
            || error.is::<CannotScaffold>();
        // Standard error has the message already, should this fail too.
        let _ = output.print(
            || json!({"error": anstream::adapter::strip_str(&message).to_string()}),
            String::new,
        );
        if is_usage { Self::WrongUsage } else { Self::HostFailed }
    }
}
