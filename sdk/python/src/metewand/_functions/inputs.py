"""Tells the host what a function takes from outside its private copy, so that a change there is
noticed. Each path is written down at once, as the process may not live to answer.
`children/sitecustomize.py` runs this file by itself, so it imports nothing of the package."""

import os
import sys
from importlib.machinery import SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_WRITING = os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_TRUNC | os.O_APPEND
_READ, _WRITTEN = b"r", b"w"


class Inputs:
    def __init__(self, journal: str) -> None:
        self._journal = journal
        self._told = {(_WRITTEN, journal)}
        # The host looks at these by itself.
        sdk = os.path.dirname(os.path.dirname(__file__))
        self._installed = tuple(f"{folder}/" for folder in [sdk, *sys.path])

    def watch_imports(self) -> None:
        get_code = SourceFileLoader.get_code

        def telling(loader: SourceFileLoader, fullname: str) -> "Any":
            if not os.fspath(loader.path).startswith(self._installed):
                self._tell(_READ, loader.path)
            return get_code(loader, fullname)

        SourceFileLoader.get_code = telling  # type: ignore[method-assign, assignment]

    def watch_files(self) -> None:
        """This slows some of Python's own functions, so it is not for code that is timed."""
        sys.addaudithook(self._hear)
        # A child that is no fork has no hook, and finds the `sitecustomize` that adds one.
        children = os.path.join(os.path.dirname(__file__), "children")
        os.environ["PYTHONPATH"] = f"{children}:{os.environ.get('PYTHONPATH', children)}"

    def _hear(self, event: str, arguments: "tuple[Any, ...]") -> None:
        match event:
            case "open":
                use, path = _WRITTEN if arguments[2] & _WRITING else _READ, arguments[0]
            case "os.listdir" | "os.scandir":
                use, path = _READ, arguments[0]
            case "os.rename":
                use, path = _WRITTEN, arguments[1]
            case _:
                return
        if type(path) is str and (use, path) in self._told:
            return
        caller = sys._getframe().f_back
        is_importing = caller and caller.f_code.co_filename.startswith("<frozen importlib")
        if isinstance(path, str | bytes | os.PathLike) and not is_importing:
            self._tell(use, path)

    def _tell(self, use: bytes, path: "Any") -> None:
        try:
            path = os.fsdecode(path)
            path = path if os.path.isabs(path) else os.path.abspath(path)
        except FileNotFoundError:
            # The working folder is gone, and so is all that a relative path could name.
            return
        if (use, path) in self._told:
            return
        self._told.add((use, path))
        # Opened each time, since a forked child may have closed what it inherited.
        journal = os.open(self._journal, os.O_WRONLY | os.O_APPEND)
        os.write(journal, use + os.fsencode(path) + b"\0")
        os.close(journal)
