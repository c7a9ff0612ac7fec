//! A contestant that improves its answer step by step, so that one run yields a curve.

use std::io::{Read, Write};
use std::path::Path;
use std::time::Instant;

use metewand_protocol::json::Object;
use metewand_protocol::{
    AdvanceRequest, AdvanceResponse, Capability, PrepareRequest, Role, SnapshotRequest,
};
use serde::Serialize;
use serde_json::Value;

use super::lifecycle::{Lifecycle, cannot_reset, own_time};
use super::server::{Call, Served, serve};
use super::{CheckApplicability, Implementation, ServeError, WorkerResult, descriptors, files};

/// Where a step has left the solver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// It can take another.
    Unfinished,
    /// That was its last.
    Finished,
}

/// A contestant that solves in steps. Only `step` is on the host's clock.
pub trait Stepper {
    /// The answer so far. By default it is serialized as the result, so it must then be an object.
    type Output: Serialize;

    /// Establishes clean state for one run.
    fn prepare(&mut self, request: &PrepareRequest) -> WorkerResult<()>;

    /// Does one step's work. A solver that never finishes is stopped by the host.
    fn step(&mut self) -> WorkerResult<Progress>;

    /// The answer so far. It is off the clock, so it cannot change the solver.
    fn snapshot(&self) -> WorkerResult<Self::Output>;

    /// A JSON object of diagnostic figures. By default it is empty.
    fn statistics(&self, _output: &Self::Output) -> WorkerResult<Value> {
        Ok(Value::Object(Object::new()))
    }

    /// Writes the result into `directory`, and returns the relative path of its manifest.
    fn write_result(&self, output: Self::Output, directory: &Path) -> WorkerResult<String> {
        files::write_result(directory, output)
    }

    /// Forgets the last attempt. Override it to let the host reuse the process.
    fn reset(&mut self) -> WorkerResult<()> {
        Err(cannot_reset())
    }

    /// Releases resources before the process exits.
    fn shutdown(&mut self) -> WorkerResult<()> {
        Ok(())
    }

    /// Return `Some(self)` to be asked about each configuration before it is prepared.
    fn applicability(&mut self) -> Option<&mut dyn CheckApplicability> {
        None
    }
}

/// Serves `stepper` on the inherited pipes until `shutdown`.
pub fn serve_stepper(stepper: &mut (impl Stepper + ?Sized)) -> Result<(), ServeError> {
    let (requests, responses) = descriptors::inherited()?;
    serve_stepper_on(stepper, requests, responses)
}

/// [`serve_stepper`] on the given streams, which may be borrowed.
pub fn serve_stepper_on(
    stepper: &mut (impl Stepper + ?Sized),
    requests: impl Read,
    responses: impl Write,
) -> Result<(), ServeError> {
    let mut run = Run { stepper, finished: false };
    serve(&mut Stepping(Lifecycle::new(&mut run)), requests, responses)
}

/// A stepper as an implementation, whose `execute` takes every step.
struct Run<'a, S: ?Sized> {
    stepper: &'a mut S,
    finished: bool,
}

impl<S: Stepper + ?Sized> Run<'_, S> {
    fn advance(&mut self, steps: u64) -> WorkerResult<AdvanceResponse> {
        let (start, mut steps_done) = (Instant::now(), 0);
        while steps_done < steps && !self.finished {
            self.finished = self.stepper.step()? == Progress::Finished;
            steps_done += 1;
        }
        let implementation_time_ns = own_time(start.elapsed());
        Ok(AdvanceResponse {
            steps_done,
            finished: self.finished,
            implementation_time_ns,
            calls: None,
        })
    }
}

impl<S: Stepper + ?Sized> Implementation for Run<'_, S> {
    type Output = S::Output;

    fn prepare(&mut self, request: &PrepareRequest) -> WorkerResult<()> {
        self.finished = false;
        self.stepper.prepare(request)
    }

    fn execute(&mut self) -> WorkerResult<S::Output> {
        self.advance(u64::MAX)?;
        self.stepper.snapshot()
    }

    fn statistics(&mut self, output: &S::Output) -> WorkerResult<Value> {
        self.stepper.statistics(output)
    }

    fn write_result(&mut self, output: S::Output, directory: &Path) -> WorkerResult<String> {
        self.stepper.write_result(output, directory)
    }

    fn reset(&mut self) -> WorkerResult<()> {
        self.stepper.reset()
    }

    fn shutdown(&mut self) -> WorkerResult<()> {
        self.stepper.shutdown()
    }

    fn applicability(&mut self) -> Option<&mut dyn CheckApplicability> {
        self.stepper.applicability()
    }
}

struct Stepping<'a, 's, S: ?Sized>(Lifecycle<'a, Run<'s, S>>);

impl<S: Stepper + ?Sized> Served for Stepping<'_, '_, S> {
    const ROLE: Role = Role::Implementation;

    fn capabilities(&mut self) -> Vec<Capability> {
        [self.0.capabilities(), vec![Capability::Stepping]].concat()
    }

    fn dispatch(&mut self, call: Call) -> WorkerResult<()> {
        match call.method {
            "advance" => call.answer(|AdvanceRequest { steps }| {
                self.0.while_prepared(|lifecycle| lifecycle.implementation.advance(steps))
            }),
            "snapshot" => call.answer(|SnapshotRequest { result_dir }| {
                self.0.while_prepared(|lifecycle| {
                    let output = lifecycle.implementation.stepper.snapshot()?;
                    lifecycle.write(output, &result_dir)
                })
            }),
            _ => self.0.dispatch(call),
        }
    }

    fn shutdown(&mut self) -> WorkerResult<()> {
        self.0.shutdown()
    }
}
