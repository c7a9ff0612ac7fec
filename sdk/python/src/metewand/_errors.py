"""The exceptions that the SDK raises, and those that callbacks raise to it."""

from ._domain import MAX_DEPTH, Object

CODES = ("invalid_request", "unsupported_operation", "operation_failed", "internal_error")


class _CodedError(Exception):
    def __init__(self, code: str, message: str) -> None:
        # Unpickling calls the class with `args`, as when a process pool hands an error back.
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class JsonError(_CodedError, ValueError):
    """A text or value outside the protocol's JSON. `code` names the kind of fault."""


def too_deep() -> JsonError:
    return JsonError("too_deep", f"lists and objects nest more than {MAX_DEPTH} deep")


def lone_surrogate() -> JsonError:
    return JsonError("lone_surrogate", "a string holds half of a surrogate pair")


def unsafe_integer(spelling: str) -> JsonError:
    return JsonError("unsafe_integer", f"{spelling:.40} is an integer beyond ±(2^53 − 1)")


def non_finite(spelling: str) -> JsonError:
    return JsonError("non_finite_number", f"{spelling:.40} is not a finite number")


class ProtocolError(_CodedError):
    """The conversation cannot go on, since no response could be matched to its request."""


class WorkerError(_CodedError):
    """Raise this from a callback to answer with exactly this failure."""

    def __init__(self, code: str, message: str, details: Object | None = None) -> None:
        from ._canonical import canonical_bytes

        if code not in CODES:
            raise ValueError(f"the code must be one of {', '.join(CODES)}, not {code!r}")
        if type(message) is not str or not message:
            raise ValueError("the message must be a nonempty string")
        if details is not None and type(details) is not dict:
            raise ValueError("the details must be a dict")
        canonical_bytes([message, details])
        super().__init__(code, message)
        self.details = details


class Skip(Exception):
    """Raise this from a `function` to mark its configuration as not applicable."""


class Invalid(Exception):
    """Raise this from an evaluating `function` to reject the result."""
