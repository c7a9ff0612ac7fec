//! The conversation that all roles share: hello, requests, failures and shutdown.

use std::any::Any;
use std::io::{ErrorKind, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use metewand_protocol::FailureCode::{InternalError, InvalidRequest, UnsupportedOperation};
use metewand_protocol::{
    Capability, EmptyResponse, FrameError, HelloRequest, HelloResponse, LineBuffer, Message,
    PROTOCOL_VERSION, Request, Role, Sdk, ShutdownRequest, encode_failure, encode_response,
};

use super::{ServeError, WorkerError, WorkerResult};

const LONGEST_PANIC: usize = 8192;

/// What sets one role apart.
pub trait Served {
    /// The role that it plays.
    const ROLE: Role;

    /// What it offers in the handshake.
    fn capabilities(&mut self) -> Vec<Capability>;

    /// Answers any method but `hello` and `shutdown`.
    fn dispatch(&mut self, call: Call) -> WorkerResult<()>;

    /// Releases resources before serving ends.
    fn shutdown(&mut self) -> WorkerResult<()> {
        Ok(())
    }
}

/// A request that awaits its answer.
pub struct Call<'a> {
    /// The request's method.
    pub method: &'a str,
    id: &'a str,
    message: Message,
    line: &'a mut Vec<u8>,
}

impl Call<'_> {
    /// Reads the request as an `R`, and answers with what `handle` gives.
    pub fn answer<R: Request>(
        self,
        handle: impl FnOnce(R) -> WorkerResult<R::Response>,
    ) -> WorkerResult<()> {
        let request =
            self.message.into_request().map_err(|error| WorkerError::new(InvalidRequest, error))?;
        encode_response(self.id, &handle(request)?, self.line)
            .map_err(WorkerError::operation_failed)
    }

    /// Refuses the method.
    pub fn unsupported(self) -> WorkerResult<()> {
        Err(WorkerError::new(
            UnsupportedOperation,
            format!("this worker has no method `{:.80}`", self.method),
        ))
    }
}

/// Serves `worker` on the inherited pipes until `shutdown`.
pub fn serve_inherited(worker: &mut impl Served) -> Result<(), ServeError> {
    let (requests, responses) = super::descriptors::inherited()?;
    serve(worker, requests, responses)
}

/// Serves `worker` on the given streams until `shutdown`.
pub fn serve<S: Served>(
    worker: &mut S,
    mut requests: impl Read,
    mut responses: impl Write,
) -> Result<(), ServeError> {
    let (mut buffer, mut line) = (LineBuffer::default(), Vec::new());
    let (mut greeted, mut is_last) = (false, false);
    while !is_last {
        let message = receive(&mut buffer, &mut requests)?;
        let (id, method) = (message.id().to_owned(), message.method().map(str::to_owned));
        let answered = catch_unwind(AssertUnwindSafe(|| {
            let method = method.map_err(|error| WorkerError::new(InvalidRequest, error))?;
            let call = Call { method: &method, id: &id, message, line: &mut line };
            match (greeted, call.method) {
                (false, "hello") => call.answer(|request| hello(worker, request)),
                (false, _) | (true, "hello") => {
                    Err(WorkerError::new(InvalidRequest, "`hello` comes first, and only once"))
                }
                (true, "shutdown") => call.answer(|ShutdownRequest {}| {
                    is_last = true;
                    worker.shutdown().map(|()| EmptyResponse {})
                }),
                (true, _) => worker.dispatch(call),
            }
        }));
        match answered.unwrap_or_else(|payload| Err(panicked(&*payload))) {
            Ok(()) => greeted = true,
            Err(error) => {
                fail(&id, error, &mut line)?;
                is_last |= !greeted;
            }
        }
        responses.write_all(&line)?;
        responses.flush()?;
    }
    Ok(())
}

fn receive(buffer: &mut LineBuffer, requests: &mut impl Read) -> Result<Message, ServeError> {
    loop {
        if let Some(line) = buffer.next_line()? {
            return Ok(Message::decode(line)?);
        }
        match buffer.fill(requests) {
            Ok(0) => return Err(FrameError::EarlyEof.into()),
            Err(error) if error.kind() != ErrorKind::Interrupted => return Err(error.into()),
            _ => {}
        }
    }
}

fn hello<S: Served>(worker: &mut S, request: HelloRequest) -> WorkerResult<HelloResponse> {
    if !request.protocols.contains(&PROTOCOL_VERSION) {
        return Err(WorkerError::new(UnsupportedOperation, "this worker speaks only protocol 1"));
    }
    if request.role != S::ROLE {
        return Err(WorkerError::new(
            UnsupportedOperation,
            format!("this worker's role is {}, not {}", S::ROLE, request.role),
        ));
    }
    Ok(HelloResponse {
        protocol: PROTOCOL_VERSION,
        worker_id: request.worker_id,
        sdk: Some(Sdk {
            name: "metewand-rust".to_owned(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
        }),
        capabilities: worker.capabilities().iter().map(Capability::to_string).collect(),
    })
}

fn fail(
    id: &str,
    WorkerError(mut failure): WorkerError,
    line: &mut Vec<u8>,
) -> Result<(), FrameError> {
    if failure.message.is_empty() {
        failure.message = "the callback failed without a message".to_owned();
    }
    encode_failure(id, &failure, line).or_else(|why| {
        encode_failure(
            id,
            &WorkerError::new(InternalError, format!("a failure could not be sent: {why}")).0,
            line,
        )
    })
}

fn panicked(payload: &(dyn Any + Send)) -> WorkerError {
    let text = payload
        .downcast_ref::<String>()
        .map(String::as_str)
        .or(payload.downcast_ref::<&str>().copied());
    WorkerError::operation_failed(match text {
        Some(text) if text.chars().count() > LONGEST_PANIC => {
            format!("panicked: {text:.LONGEST_PANIC$} [truncated]")
        }
        Some(text) => format!("panicked: {text}"),
        None => "panicked with a payload that is not a string".to_owned(),
    })
}
