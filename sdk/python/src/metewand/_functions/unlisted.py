"""Notices when a function looks for a file of the benchmark that its `sources` leave out. It would
otherwise take the file for absent, and might go on with a fallback."""

import builtins
import io
import os
from collections.abc import Callable
from functools import partial, update_wrapper

from .._domain import Any, Object
from .._server import Handler
from .failures import Mistake


class Unlisted:
    def __init__(self, names: list[str]) -> None:
        """`names` are relative to the working folder."""
        self._names: dict[str, str] = {}
        self._missed: set[str] = set()
        for name in names:
            # To look for a file's folder is to look for the file.
            path = os.path.abspath(name)
            while not os.path.exists(path):
                self._names.setdefault(path, name)
                path = os.path.dirname(path)
        for module, name in [(os, "stat"), (os, "scandir"), (os, "listdir"), (io, "open")]:
            original = getattr(module, name)
            # Like a built-in function and unlike a plain one, it never becomes a bound method.
            watched = update_wrapper(partial(self._call, original), original)
            setattr(module, name, watched)
            for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
                able.update([watched] if original in able else [])
        builtins.open = io.open

    def checked(self, handle: Handler) -> Handler:
        def handle_and_check(request: Object) -> Object:
            try:
                return handle(request)
            finally:
                if self._missed:
                    self._refuse()

        return handle_and_check

    def _call(self, original: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        try:
            return original(*arguments, **keywords)
        except FileNotFoundError as error:
            if isinstance(error.filename, str | bytes | os.PathLike):
                self._missed |= {os.path.abspath(os.fsdecode(error.filename))} & self._names.keys()
            raise

    def _refuse(self) -> None:
        # What the function has made since is an output of its own.
        absent = sorted(self._names[path] for path in self._missed if not os.path.lexists(path))
        self._missed.clear()
        if absent:
            raise Mistake(
                f"the code looked for `{absent[0]}`, which is not listed under `sources`; "
                "list it there, or move it away if the code must not find it"
            )
