//! Words a broken conversation as the fault that a person reads.

use std::time::Duration;

use metewand_plugin_api::{Exit, Kind};
use metewand_protocol::{FailureCode, Role, WorkerFailure};
use metewand_runtime::SessionError;
use nix::sys::signal::Signal;
use serde::Deserialize;
use serde_json::Value;

use super::child::{Break, Child};
use super::{Blueprint, Halt};
use crate::manifest::Form;
use crate::record::{Failure, Fault, Phase};

/// A worker's pipes close a moment before its exit can be seen.
pub const EXIT_WAIT: Duration = Duration::from_secs(2);

pub fn explain(
    error: SessionError<Break>,
    phase: Phase,
    blueprint: &Blueprint,
    child: &mut Child,
) -> Halt {
    let role = blueprint.role();
    let fault = |failure, deed: String| {
        Fault::of(role, failure, phase, blueprint.secrets.hide_in_message(&deed))
    };
    let last_words = |child: &Child| {
        child.stderr.last_line().map(|line| format!(": {line}")).unwrap_or_default()
    };
    match error {
        SessionError::Failure(WorkerFailure { code: FailureCode::NotApplicable, .. }) => {
            fault(Failure::ProtocolError, format!("answered `{phase}` with `not_applicable`, which needs the capability `skip`"))
        }
        // The worker is ours, and tells how its program ended.
        SessionError::Failure(WorkerFailure { message, details: Some(details), .. }) if matches!(blueprint.declared.form, Form::Program(_)) => {
            let kind = details.get("failure").and_then(|kind| Failure::deserialize(kind).ok()).unwrap_or(Failure::WorkerError);
            fault(kind, format!("failed: {message}{}", last_words(child))).advice("If that exit status means success, list it under `exit_codes`.")
        }
        SessionError::Failure(WorkerFailure { code, message, mut details }) => {
            if let Some(Value::String(text)) = details.as_mut().and_then(|details| details.get_mut("traceback")) {
                *text = blueprint.secrets.hide_in_traceback(text);
            }
            details.iter_mut().for_each(|details| blueprint.secrets.hide_in_object(details));
            let fault = fault(Failure::WorkerError, if phase == Phase::Hello { format!("could not be loaded: {message}") } else { format!("failed in `{phase}`: {message}") }).code(code);
            Fault { details, ..fault }.advice("The worker reported this itself. Its message and logs say where to look.")
        }
        SessionError::Protocol(error) => fault(Failure::ProtocolError, format!("broke the protocol in `{phase}`: {error}")).code(error.code()).advice(
            "Answer each request with exactly one line of JSON that repeats its `id`, on the descriptor in \
             METEWAND_PROTOCOL_WRITE_FD. Print everything else to standard output or standard error.",
        ),
        SessionError::Request(error) => fault(Failure::ProtocolError, format!("could not be sent `{phase}`: {error}"))
            .advice("A request holds at most 1 MiB. Put large values in the dataset rather than in parameters."),
        SessionError::Closed => match child.await_exit(Some(EXIT_WAIT)) {
            Ok(Some(exit)) => {
                let last_words = last_words(child);
                fault(Failure::Crash, format!("{} in `{phase}`{last_words}", ending(exit))).advice(crash_advice(exit, phase))
            }
            Ok(None) => fault(Failure::ProtocolError, format!("closed its response descriptor in `{phase}`"))
                .code("early_eof")
                .advice("Keep the descriptor in METEWAND_PROTOCOL_WRITE_FD open until `shutdown` is answered."),
            Err(error) => return explain(SessionError::Channel(error), phase, blueprint, child),
        },
        SessionError::Channel(Break::Timeout(limit)) => {
            let limit = humantime::format_duration(limit);
            fault(Failure::Timeout, format!("did not answer `{phase}` within {limit}")).advice(match (phase, role) {
                (Phase::Hello, _) => "A `command` must speak the worker protocol and flush each response. If it only starts slowly, raise `handshake_timeout` in [run].",
                (_, Role::Implementation) => "Raise `timeout` in [run], or in this implementation's own `run` table.",
                _ => "Raise this worker's `timeout`.",
            })
        }
        SessionError::Channel(Break::Memory(limit)) => over_memory_limit(limit, phase),
        SessionError::Channel(Break::Plugin(kind, error)) => plugin(kind, &error, phase, blueprint),
        SessionError::Channel(Break::Interrupted) => return Halt::Interrupted,
        SessionError::Channel(error @ Break::Wait(_)) => return Halt::Host(error.into()),
    }
    .into()
}

pub fn plugin(
    kind: Kind,
    error: &metewand_plugin_api::Error,
    phase: Phase,
    blueprint: &Blueprint,
) -> Fault {
    let adapters = blueprint.adapters;
    let about =
        if kind == Kind::Launcher { &adapters.launcher.about } else { &adapters.transport.about };
    about.fault(phase, blueprint.secrets.hide(&error.to_string()))
}

pub fn ending(exit: Exit) -> String {
    match exit {
        Exit::Code(code) => format!("exited with status {code}"),
        Exit::Signal(number) => match Signal::try_from(number) {
            Ok(signal) => format!("was killed by {signal}"),
            Err(_) => format!("was killed by signal {number}"),
        },
    }
}

fn crash_advice(exit: Exit, phase: Phase) -> &'static str {
    match (exit, phase) {
        (Exit::Signal(nix::libc::SIGKILL), _) => {
            "Metewand did not send this signal. The usual sender is the kernel, when memory runs out."
        }
        (Exit::Code(_), Phase::Hello) => {
            "A `command` must speak the worker protocol. It starts in a private copy of its sources, so list any file that it misses under `sources`."
        }
        _ => "The worker ended with a request open. Its logs show how far it got.",
    }
}

pub fn over_memory_limit(limit: u64, phase: Phase) -> Fault {
    // As the manifest would spell it.
    let units = [("GiB", 1 << 30), ("GB", 1_000_000_000), ("MiB", 1 << 20), ("MB", 1_000_000)];
    let whole = units
        .into_iter()
        .find(|(_, size)| limit.is_multiple_of(*size))
        .map(|(unit, size)| format!("{}{unit}", limit / size));
    let limit = whole.unwrap_or_else(|| bytesize::ByteSize(limit).to_string());
    Fault::of(
        Role::Implementation,
        Failure::MemoryLimit,
        phase,
        format!("went over its memory limit of {limit} in `{phase}`"),
    )
    .advice("Raise `memory` in [run], or in this implementation's own `run` table.")
}
