"""Tells of a failure in the user's terms: their traceback, without our frames."""

import os
from collections.abc import Callable

from .._domain import Object
from .._errors import Skip, WorkerError
from .._server import describe

_OURS = os.path.dirname(os.path.dirname(__file__))
_THEIRS = f"{os.getcwd()}/"


class Mistake(Exception):
    """The function does not fit its role. No traceback would help with that."""


class _NotApplicable(WorkerError):
    """The one failure whose code needs a capability."""

    def __init__(self, reason: str) -> None:
        super().__init__("operation_failed", reason or "no reason was given")
        self.code = "not_applicable"


def in_users_terms(handle: Callable[[Object], Object]) -> Callable[[Object], Object]:
    def guarded(request: Object) -> Object:
        try:
            return handle(request)
        except Skip as skip:
            raise _NotApplicable(str(skip)) from None
        except Mistake as mistake:
            raise WorkerError("operation_failed", str(mistake)) from None
        except WorkerError:
            raise
        except (Exception, SystemExit) as error:
            raise _with_traceback(error) from None

    return guarded


def _with_traceback(error: BaseException) -> WorkerError:
    from traceback import StackSummary, TracebackException

    report = TracebackException.from_exception(error)
    link: TracebackException | None = report
    while link:
        theirs = [f for f in link.stack if not f.filename.startswith((_OURS, "<frozen importlib"))]
        link.stack = StackSummary.from_list(theirs)
        link = link.__cause__ or link.__context__
    places = [(frame.filename, frame.lineno) for frame in report.stack]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno))
    own = [
        f" ({file.removeprefix(_THEIRS)}:{line})"
        for file, line in places
        if file.startswith(_THEIRS)
    ]
    first, newline, rest = describe(error).partition("\n")
    text = "".join(report.format()).replace(_THEIRS, "")[-100_000:]
    return WorkerError(
        "operation_failed",
        f"{first}{own[-1] if own else ''}{newline}{rest}"[:100_000],
        {"traceback": text.encode(errors="backslashreplace").decode()},
    )
