//! Puts requests and responses on lines, and takes them off again.

use serde::Serialize;
use serde_json::Value;

use crate::shape::Fields;
use crate::{Decode, FrameError, MAX_LINE_BYTES, ShapeError, ShapeFault, WorkerFailure, json};

/// The fields of one method's request, without `id` and `method`.
pub trait Request: Serialize + Decode {
    /// The method's name on the wire.
    const METHOD: &'static str;

    /// The fields of a success, without `id` and `ok`.
    type Response: Serialize + Decode;

    /// Whether `response` repeats exactly the `observation_control` that this
    /// request carried, if any.
    fn control_is_echoed_by(&self, _response: &Self::Response) -> bool {
        true
    }
}

/// Replaces the content of `line` with a request and its newline.
pub fn encode_request<R: Request>(
    id: &str,
    request: &R,
    line: &mut Vec<u8>,
) -> Result<(), FrameError> {
    #[derive(Serialize)]
    struct Wire<'a, R> {
        id: &'a str,
        method: &'a str,
        #[serde(flatten)]
        request: &'a R,
    }
    let method = R::METHOD;
    encode(&Wire { id, method, request }, line)
}

/// Replaces the content of `line` with a success and its newline.
pub fn encode_response<T: Serialize>(
    id: &str,
    response: &T,
    line: &mut Vec<u8>,
) -> Result<(), FrameError> {
    #[derive(Serialize)]
    struct Wire<'a, T> {
        id: &'a str,
        ok: bool,
        #[serde(flatten)]
        response: &'a T,
    }
    encode(&Wire { id, ok: true, response }, line)
}

/// Replaces the content of `line` with a failure and its newline.
pub fn encode_failure(
    id: &str,
    error: &WorkerFailure,
    line: &mut Vec<u8>,
) -> Result<(), FrameError> {
    #[derive(Serialize)]
    struct Wire<'a> {
        error: &'a WorkerFailure,
        id: &'a str,
        ok: bool,
    }
    encode(&Wire { error, id, ok: false }, line)
}

fn encode(message: &impl Serialize, line: &mut Vec<u8>) -> Result<(), FrameError> {
    line.clear();
    json::append_canonical(message, line)?;
    line.push(b'\n');
    if line.len() > MAX_LINE_BYTES {
        return Err(FrameError::OversizedLine);
    }
    Ok(())
}

/// A received message whose `id` is known and whose other fields are still to
/// be judged. A fault in those can be answered; a [`FrameError`] cannot.
#[derive(Clone, Debug)]
pub struct Message {
    id: String,
    fields: json::Object,
}

impl Message {
    /// Parses a line from a [`LineBuffer`](crate::LineBuffer), which has checked its length.
    pub fn decode(line: &[u8]) -> Result<Self, FrameError> {
        let Value::Object(mut fields) = json::parse(line)? else {
            return Err(FrameError::NotAnObject);
        };
        match fields.remove("id") {
            Some(Value::String(id)) if !id.is_empty() => Ok(Self { id, fields }),
            _ => Err(FrameError::MissingId),
        }
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    /// The method that a request names.
    pub fn method(&self) -> Result<&str, ShapeError> {
        match self.fields.get("method") {
            Some(Value::String(method)) => Ok(method.as_str()),
            Some(other) => Err(ShapeError::unexpected("a string", other)),
            None => Err(ShapeFault::Missing.into()),
        }
        .map_err(|error| error.within("method"))
    }

    /// Reads the message as a request for `R`'s method.
    pub fn into_request<R: Request>(self) -> Result<R, ShapeError> {
        let mut fields = Fields(self.fields);
        fields.constant("method", R::METHOD)?;
        fields.rest()
    }

    /// Reads the message as a success with `T`'s fields, or as a failure.
    pub fn into_response<T: Decode>(self) -> Result<Result<T, WorkerFailure>, ShapeError> {
        let mut fields = Fields(self.fields);
        if fields.required("ok")? {
            return fields.rest().map(Ok);
        }
        let failure = fields.required("error")?;
        fields.finish()?;
        Ok(Err(failure))
    }
}
