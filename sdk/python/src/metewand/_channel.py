"""The two pipes between a worker and the host."""

import fcntl
import os
import stat
from collections.abc import Callable

from ._canonical import write_all
from ._domain import Any, Object
from ._errors import JsonError, ProtocolError
from ._parse import parse_json

MAX_LINE_BYTES = 1 << 20


class Channel:
    """Works on duplicates of the descriptors, and closes only those."""

    def __init__(
        self, read_fd: int | None, write_fd: int | None, parse: Callable[[bytes], Any] = parse_json
    ) -> None:
        self._parse = parse
        read_fd, read_pipe = _pipe(read_fd, "METEWAND_PROTOCOL_READ_FD", os.O_RDONLY)
        write_fd, write_pipe = _pipe(write_fd, "METEWAND_PROTOCOL_WRITE_FD", os.O_WRONLY)
        if os.path.samestat(read_pipe, write_pipe):
            raise ProtocolError("invalid_descriptor", "requests and responses need separate pipes")
        self._requests = os.fdopen(os.dup(read_fd), "rb")
        self._responses = os.dup(write_fd)

    def receive(self) -> tuple[str, Object]:
        """The next request's `id`, and its other fields."""
        line = self._requests.readline(MAX_LINE_BYTES)
        if not line.endswith(b"\n"):
            if len(line) == MAX_LINE_BYTES:
                raise ProtocolError("oversized_line", "a request is longer than 1 MiB")
            raise ProtocolError("early_eof", "the requests ended before `shutdown`")
        try:
            request = self._parse(line)
        except JsonError as error:
            raise ProtocolError(error.code, f"a request cannot be read: {error}") from None
        if type(request) is not dict:
            raise ProtocolError("not_an_object", "a request is not a JSON object")
        request_id = request.pop("id", None)
        if type(request_id) is not str or not request_id:
            raise ProtocolError("missing_id", "a request has no `id` that is a nonempty string")
        return request_id, request

    def send(self, line: bytes) -> None:
        write_all(self._responses, line)

    def close(self) -> None:
        self._requests.close()
        os.close(self._responses)


def _pipe(given: int | None, variable: str, access: int) -> tuple[int, os.stat_result]:
    if given is None and variable not in os.environ:
        message = f"{variable} is not set; a worker is started by `metewand host run`"
        raise ProtocolError("invalid_descriptor", message)
    try:
        descriptor = int(os.environ[variable]) if given is None else given
        status = os.fstat(descriptor)
        mode = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE
    except (OSError, OverflowError, TypeError, ValueError) as error:
        raise ProtocolError("invalid_descriptor", f"{variable} is no descriptor: {error}") from None
    if not stat.S_ISFIFO(status.st_mode) or mode not in (access, os.O_RDWR):
        raise ProtocolError("invalid_descriptor", f"{variable} is not the right end of a pipe")
    return descriptor, status
