//! The host's end of a conversation: it numbers the requests and matches each
//! with its response.

use std::collections::HashSet;

use metewand_protocol::{
    Capability, HelloRequest, HelloResponse, Message, PROTOCOL_VERSION, Request, Role, WorkerId,
    encode_request,
};

use crate::{LineChannel, ProtocolError, Reply, SessionError};

/// A conversation with one worker. Begin it with [`hello`](Self::hello).
#[derive(Debug)]
pub struct WorkerSession<C> {
    channel: C,
    requests_sent: u64,
    handshake: Option<HelloResponse>,
    /// Kept between requests for its capacity.
    line: Vec<u8>,
}

impl<C: LineChannel> WorkerSession<C> {
    pub fn new(channel: C) -> Self {
        Self { channel, requests_sent: 0, handshake: None, line: Vec::new() }
    }

    /// Tells the worker its role and identity, and checks what it says of itself.
    pub fn hello(
        &mut self,
        role: Role,
        worker_id: WorkerId,
    ) -> Result<HelloResponse, SessionError<C::Error>> {
        let request = HelloRequest { protocols: vec![PROTOCOL_VERSION], role, worker_id };
        let response = self.call(&request)?;
        check_handshake(request, &response)?;
        self.handshake = Some(response.clone());
        Ok(response)
    }

    /// Whether the worker offered `capability` in a successful handshake.
    pub fn offers(&self, capability: Capability) -> bool {
        self.handshake.as_ref().is_some_and(|hello| hello.offers(capability))
    }

    /// Sends `request` and waits for its response.
    pub fn call<R: Request>(&mut self, request: &R) -> Result<R::Response, SessionError<C::Error>> {
        let number = self.requests_sent;
        let id = number.to_string();
        encode_request(&id, request, &mut self.line).map_err(SessionError::Request)?;
        self.requests_sent += 1;

        let (line, more) = match self.channel.exchange(&self.line).map_err(SessionError::Channel)? {
            Reply::Line { line, more } => (line, more),
            Reply::Closed => return Err(SessionError::Closed),
            Reply::Fault(fault) => return Err(ProtocolError::Frame(fault).into()),
        };
        // The line is judged before `more`, which depends on how the bytes happened to arrive.
        let message = Message::decode(&line).map_err(ProtocolError::Frame)?;
        if message.id() != id {
            return Err(stray_response(number, message.id()).into());
        }
        let outcome = message
            .into_response()
            .map_err(|error| ProtocolError::InvalidResponse { method: R::METHOD, error })?;
        if more {
            return Err(ProtocolError::ExtraResponse.into());
        }
        let response = outcome.map_err(SessionError::Failure)?;
        if !request.control_is_echoed_by(&response) {
            return Err(ProtocolError::ControlNotEchoed.into());
        }
        Ok(response)
    }

    pub fn channel(&self) -> &C {
        &self.channel
    }

    pub fn channel_mut(&mut self) -> &mut C {
        &mut self.channel
    }

    pub fn into_channel(self) -> C {
        self.channel
    }
}

/// Names the fault of a response with the id `found` while request `open` waits.
/// A second answer that came too late to be seen with the first shows up here.
fn stray_response(open: u64, found: &str) -> ProtocolError {
    match found.parse::<u64>() {
        Ok(number) if number < open && number.to_string() == found => ProtocolError::ExtraResponse,
        _ => ProtocolError::MismatchedRequestId {
            expected: open.to_string(),
            found: found.to_owned(),
        },
    }
}

fn check_handshake(request: HelloRequest, response: &HelloResponse) -> Result<(), ProtocolError> {
    if !request.protocols.contains(&response.protocol) {
        return Err(ProtocolError::UnsupportedProtocol(response.protocol));
    }
    if response.worker_id != request.worker_id {
        return Err(ProtocolError::MismatchedWorkerId {
            expected: request.worker_id,
            found: response.worker_id.clone(),
        });
    }
    let mut seen = HashSet::new();
    if let Some(name) = response.capabilities.iter().find(|&name| !seen.insert(name)) {
        return Err(ProtocolError::RepeatedCapability(name.clone()));
    }
    if request.role == Role::Implementation && !response.offers(Capability::OneShot) {
        return Err(ProtocolError::MissingOneShot);
    }
    Ok(())
}
