//! Tests a plugin against what the host relies on. Call [`check`] from a `#[test]`.

mod launchers;
mod scratch;
mod transports;
mod validators;
mod waiting;

use std::fmt::Debug;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Instant;

use serde_json::{Value, json};

use crate::{Catalog, Error, Kind, Library, PluginInfo, Result, Role, Setup};

/// A promise in words, and the function that holds a plugin to it.
type Check = (&'static str, fn(&Candidate) -> Result<()>);

/// Runs every plugin of `catalog`, set up with `options`, as the host would. Paths in the options
/// are relative to the current folder. Launchers are given `sh` to run, which on Linux runs `setsid`.
///
/// # Panics
/// With a list of the promises that the plugins break.
#[track_caller]
pub fn check(catalog: Catalog, options: Value) {
    let broken = broken_promises(catalog.into(), options).unwrap_or_else(|e| vec![e.to_string()]);
    assert!(broken.is_empty(), "the catalog does not conform:\n- {}\n", broken.join("\n- "));
}

fn broken_promises(library: Library, options: Value) -> Result<Vec<String>> {
    let setup = Setup {
        options: serde_json::from_value(options)
            .map_err(|error| Error::new(format!("the options must be a JSON object: {error}")))?,
        schema: Some(json!({"type": "object"})),
        ..Setup::new(Role::Implementation, std::env::current_dir()?)
    };
    let plugins = library.plugins()?;
    require(!plugins.is_empty(), "it holds no plugin")?;
    let (mut broken, mut running) = (Vec::new(), Vec::new());
    for info in plugins {
        let title = format!("the {} `{}`", info.kind, info.name);
        match Candidate::new(library, info, &setup) {
            Ok(candidate) => running.extend(candidate.checks().map(|(promise, check)| {
                (format!("{title} must {promise}"), start(candidate.clone(), check))
            })),
            Err(error) => broken.push(format!("{title} must accept these options: {error}")),
        }
    }
    // A check may use up its patience, after a slow start on a busy machine.
    let deadline = Instant::now() + waiting::PATIENCE * 5 / 2;
    for (promise, outcome) in running {
        match outcome.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(Ok(())) => {}
            Ok(Err(error)) => broken.push(format!("{promise}: {error}")),
            Err(RecvTimeoutError::Timeout) => {
                broken.push(format!("{promise}: a call did not return, and no call may wait"));
            }
            Err(RecvTimeoutError::Disconnected) => broken.push(format!("{promise}: a panic")),
        }
    }
    Ok(broken)
}

/// Each check has a thread, which is left behind if the plugin never returns.
fn start(candidate: Candidate, check: fn(&Candidate) -> Result<()>) -> Receiver<Result<()>> {
    let (sender, outcome) = mpsc::channel();
    thread::spawn(move || sender.send(check(&candidate)));
    outcome
}

#[derive(Clone)]
struct Candidate {
    library: Library,
    info: PluginInfo,
    /// One for each role that the plugin accepts, and never none.
    setups: Vec<Setup>,
}

impl Candidate {
    fn new(library: Library, info: PluginInfo, setup: &Setup) -> Result<Self> {
        let mut candidate = Self { library, info, setups: Vec::new() };
        let mut refusals = Vec::new();
        for role in [Role::Implementation, Role::DatasetMaterializer, Role::ProblemEvaluator] {
            let setup = Setup { role, ..setup.clone() };
            match candidate.set_up(&setup) {
                Ok(()) => candidate.setups.push(setup),
                Err(error) if error.is_misconfiguration() => refusals.push(error),
                Err(error) => return Err(error),
            }
        }
        if candidate.setups.is_empty() { Err(refusals.remove(0)) } else { Ok(candidate) }
    }

    fn set_up(&self, setup: &Setup) -> Result<()> {
        match self.info.kind {
            Kind::Launcher => self.library.launcher(&self.info.name, setup).map(drop),
            Kind::Transport => self.library.transport(&self.info.name, setup).map(drop),
            Kind::Validator => self.library.validator(&self.info.name, setup).map(drop),
        }
    }

    fn checks(&self) -> impl Iterator<Item = Check> {
        let of_kind = match self.info.kind {
            Kind::Launcher => launchers::CHECKS,
            Kind::Transport => transports::CHECKS,
            Kind::Validator => validators::CHECKS,
        };
        let of_all: Check = ("refuse an unknown option", unknown_option);
        of_kind.iter().copied().chain([of_all])
    }
}

fn unknown_option(candidate: &Candidate) -> Result<()> {
    let mut setup = candidate.setups[0].clone();
    let mut options = Value::from(setup.options);
    options["no_such_option"] = true.into();
    setup.options = serde_json::from_value(options)?;
    match candidate.set_up(&setup) {
        Ok(()) => Err(Error::new(
            "it took `no_such_option`; use `#[serde(deny_unknown_fields)]` or `Setup::no_options`",
        )),
        Err(error) if error.is_panic() => Err(error),
        Err(_) => Ok(()),
    }
}

fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::new(otherwise)) }
}

fn same<T: Debug + PartialEq>(found: T, wanted: T) -> Result<()> {
    let brief = |value: &T| format!("{value:?}").chars().take(200).collect::<String>();
    require(found == wanted, &format!("expected {}, found {}", brief(&wanted), brief(&found)))
}
