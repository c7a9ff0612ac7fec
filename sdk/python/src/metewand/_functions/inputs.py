"""What a function has taken from outside its private copy, so that a change there is noticed."""

import os
import sys
from types import ModuleType

from .._domain import Any, Object

# Paths of the greatest length still fit in a response.
_MOST_AT_ONCE = 200
_NO_FILES = ("/proc/", "/sys/")


class Inputs:
    def __init__(self, watch_reading: bool) -> None:
        """Watching slows some of Python's own functions, so it is not for code that is timed."""
        sdk = os.path.dirname(os.path.dirname(__file__))
        # The host looks at these by itself.
        self._installed = tuple(f"{folder}/" for folder in [sdk, *sys.path])
        self._module_count = 0
        self._read: set[str] = set()
        self._passed_over: set[str] = set()
        self._untold: list[str] = []
        if watch_reading:
            sys.addaudithook(self._hear)

    def tell(self, _: Object) -> Object:
        if not self._untold:
            read, self._read = self._read, set()
            found = (read | self._imported()) - self._passed_over
            self._passed_over |= found
            self._untold = [path for path in found if _is_input(path)]
        paths, self._untold[-_MOST_AT_ONCE:] = self._untold[-_MOST_AT_ONCE:], []
        return {"paths": paths}

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "os.listdir", "os.scandir"):
            return
        if not isinstance(arguments[0], str | bytes | os.PathLike):
            return
        path = os.path.abspath(os.fsdecode(arguments[0]))
        if event == "open" and arguments[2] & os.O_ACCMODE != os.O_RDONLY:
            # Its own log or cache would have it measured again by every run.
            self._passed_over |= {path, os.path.dirname(path)}
        elif not path.endswith((".py", ".pyc")):
            self._read.add(path)

    def _imported(self) -> set[str]:
        if len(sys.modules) == self._module_count:
            return set()
        modules = list(sys.modules.values())
        self._module_count = len(modules)
        # Asking a lazy module for an attribute would load it.
        files = (
            object.__getattribute__(module, "__dict__").get("__file__")
            for module in modules
            if issubclass(type(module), ModuleType)
        )
        paths = (os.path.abspath(file) for file in files if type(file) is str)
        return {path for path in paths if not path.startswith(self._installed)}


def _is_input(path: str) -> bool:
    is_searched_for_modules = path in sys.path_importer_cache
    return path.isprintable() and not (is_searched_for_modules or f"{path}/".startswith(_NO_FILES))
