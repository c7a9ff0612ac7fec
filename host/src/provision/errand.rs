//! Runs a tool to its end, under the same supervision as a worker.

use metewand_plugin_api::{Exit, Process};
use metewand_protocol::Role;

use crate::record::Stream;
use crate::system::Signals;
use crate::worker::{Break, Child, Halt, Halted, Secrets, ending};

/// Gives the standard output. The inner error completes the sentence "the tool …", and goes on with its output.
pub fn await_success(
    launched: metewand_plugin_api::Result<Box<dyn Process>>,
    secrets: &Secrets,
    signals: &Signals,
) -> Halted<Result<String, String>> {
    let mut child = match launched {
        Ok(process) => Child::new(process, signals),
        Err(error) => return Ok(Err(format!("did not start: {error}"))),
    };
    let how = match child.await_exit(None) {
        Ok(Some(Exit::Code(0))) => {
            let printed = child.stdout.take(Role::Implementation, Stream::Stdout, secrets);
            return Ok(Ok(printed.map(|log| log.head).unwrap_or_default()));
        }
        Err(Break::Interrupted) => return Err(Halt::Interrupted),
        Ok(exit) => exit.map(ending).unwrap_or_default(),
        Err(error) => format!("was lost: {error}"),
    };
    let output: String =
        child.take_logs(Role::Implementation, secrets).map(|log| log.to_string()).collect();
    Ok(Err(format!("{how}\n{output}")))
}
