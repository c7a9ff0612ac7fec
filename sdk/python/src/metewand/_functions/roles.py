"""Serves a function in its role."""

import gc
import io
import os
import sys

from .._channel import Channel
from .._domain import Object
from .._errors import Skip
from .._server import serve
from .evaluator import Evaluator
from .exact import read_request
from .failures import in_users_terms
from .inputs import Inputs
from .materializer import Materializer
from .solver import Solver


def serve_function(role: str, *references: str) -> None:
    write_fd = None
    if os.environ.get("METEWAND_PROTOCOL_WRITE_FD") == "1":
        # Under the `stdio` transport, a `print` would land in the protocol.
        write_fd = os.dup(1)
        os.dup2(2, 1)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # As on a terminal, so that what was printed before a crash or a timeout is in the log.
        sys.stdout.reconfigure(line_buffering=True)
    kinds: dict[str, type[Materializer | Solver | Evaluator]] = {
        "dataset_materializer": Materializer,
        "implementation": Solver,
        "problem_evaluator": Evaluator,
    }
    worker = kinds[role](references)
    inputs = Inputs(os.environ["METEWAND_INPUTS"])
    inputs.watch_imports()
    if role != "implementation":
        inputs.watch_files()

    def load(_: Object) -> Object:
        try:
            worker.load()
        except Skip as skip:
            worker.skipped = skip
        # Collections then pass over all that the imports made, as if it were long settled.
        gc.freeze()
        return {}

    handlers = worker.handlers() | {"returns": worker.returns, "hello": load}
    if names := os.environ.pop("METEWAND_UNLISTED", None):
        from .unlisted import Unlisted

        unlisted = Unlisted(names.split("\n"))
        handlers = {name: unlisted.checked(handle) for name, handle in handlers.items()}
    on_hello = in_users_terms(handlers.pop("hello"))
    # Only the host starts this worker, and checking what it wrote would be on the clock.
    methods = {name: (None, in_users_terms(handle)) for name, handle in handlers.items()}
    channel = Channel(None, write_fd, read_request)
    serve(role, worker.capabilities, methods, channel, on_hello)
