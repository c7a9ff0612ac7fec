"""The conversation that all roles share: hello, requests, failures and shutdown."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from ._canonical import canonical_bytes
from ._channel import MAX_LINE_BYTES, Channel
from ._domain import TYPE_CHECKING, Object
from ._errors import JsonError, ProtocolError, WorkerError
from ._shapes import COUNT, WORKER_ID, Fields, list_of, mismatch, one_of

if TYPE_CHECKING:
    from pathlib import Path

VERSION = "0.1.0"

# The fields of a request, what gives the fields of its success, and any optional fields.
# With None for its fields, a request is taken as it comes.
Handler = Callable[[Object], Object]
Method = tuple[Fields | None, Handler] | tuple[Fields, Handler, Fields]

_HELLO = {
    "protocols": list_of(COUNT),
    "role": one_of("dataset_materializer", "implementation", "problem_evaluator"),
    "worker_id": WORKER_ID,
}


def serve(
    role: str,
    capabilities: Sequence[str],
    methods: Mapping[str, Method],
    channel: Channel,
    on_hello: Callable[[Object], object] | None = None,
) -> None:
    def hello(request: Object) -> Object:
        if 1 not in request["protocols"]:
            raise WorkerError("unsupported_operation", "this worker speaks only protocol 1")
        if request["role"] != role:
            message = f"this worker's role is {role}, not {request['role']}"
            raise WorkerError("unsupported_operation", message)
        if on_hello:
            on_hello(request)
        sdk = {"name": "metewand-python", "version": VERSION}
        offer = {"protocol": 1, "sdk": sdk, "capabilities": list(capabilities)}
        return offer | {"worker_id": request["worker_id"]}

    if role == "implementation":
        # The import would otherwise fall within the first `prepare`, which may be timed.
        as_path("/")
    try:
        if _answer(channel, *channel.receive(), {"hello": (_HELLO, hello)}):
            methods = {"shutdown": ({}, lambda _: {}), **methods}
            method = None
            while method != "shutdown":
                request_id, request = channel.receive()
                # A `shutdown` with further fields is refused, and ends nothing.
                method = request.get("method") if len(request) == 1 else None
                _answer(channel, request_id, request, methods)
    finally:
        channel.close()


def _answer(
    channel: Channel, request_id: str, request: Object, methods: Mapping[str, Method]
) -> bool:
    """Sends the one response to a request, and says whether it was a success."""
    try:
        response = _dispatch(request, methods)
        response["id"], response["ok"] = request_id, True
        line = canonical_bytes(response)
        if len(line) >= MAX_LINE_BYTES:
            raise ValueError("the response is longer than 1 MiB; put large data in the result")
    except WorkerError as error:
        failure = {"code": error.code, "message": error.message}
        details = {} if error.details is None else {"details": error.details}
        channel.send(_failure(request_id, failure | details))
    except Exception as error:
        import traceback

        traceback.print_exc()
        sys.stderr.flush()
        channel.send(_failure(request_id, {"code": "operation_failed", "message": describe(error)}))
    else:
        channel.send(line + b"\n")
        return True
    return False


def _dispatch(request: Object, methods: Mapping[str, Method]) -> Object:
    name = request.pop("method", None)
    if type(name) is not str:
        raise WorkerError("invalid_request", "a request needs a `method` that is a string")
    if name not in methods:
        if name == "hello" or "hello" in methods:
            raise WorkerError("invalid_request", "`hello` comes first, and only once")
        raise WorkerError("unsupported_operation", f"this worker has no method {name!r:.80}")
    method = methods[name]
    optional = method[2] if len(method) == 3 else None
    if method[0] is not None and (fault := mismatch(request, method[0], optional)):
        raise WorkerError("invalid_request", f"`{name}` has {fault}")
    return method[1](request)


@lru_cache(maxsize=16)
def as_path(text: str) -> Path:
    """The same few paths come with every attempt, and making one costs more than a request."""
    from pathlib import Path

    return Path(text)


def describe(error: BaseException) -> str:
    """An exception as its traceback's last line would give it."""
    import traceback

    lines = traceback.format_exception_only(error)
    text = "".join(line for line in lines if not line.startswith(" ")).strip()
    return text.encode(errors="backslashreplace").decode()


def _failure(request_id: str, error: Object) -> bytes:
    stand_in = {"code": "internal_error", "message": "the failure does not fit in a response"}
    for each in (error, stand_in):
        try:
            line = canonical_bytes({"id": request_id, "ok": False, "error": each})
        except JsonError:
            continue
        if len(line) < MAX_LINE_BYTES:
            return line + b"\n"
    raise ProtocolError("oversized_line", "a request's `id` leaves no room for a response")
