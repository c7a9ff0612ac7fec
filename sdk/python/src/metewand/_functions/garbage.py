"""Runs the garbage collector off the clock, so that no call pays for objects made before it."""

import gc
import sys
from contextlib import suppress


class Collector:
    def __init__(self) -> None:
        self._modules = 0
        self._older_counts = gc.get_count()[1:]

    def settle(self, fully: bool = False) -> None:
        """Leaves no collection due. A full one is made only if the collector has run by itself
        since the last call, which shows that many objects were made."""
        has_imported = len(sys.modules) != self._modules
        is_full = fully or has_imported or gc.get_count()[1:] != self._older_counts
        gc.collect(2 if is_full else 0)
        if has_imported:
            # Later collections then pass over all that the imports made.
            gc.freeze()
        self._modules, self._older_counts = len(sys.modules), gc.get_count()[1:]

    def trim(self) -> None:
        """Collects everything, and has glibc return the freed memory that it keeps for later."""
        self.settle(fully=True)
        with suppress(ImportError, OSError, AttributeError):
            # Most workers never get here, and need not pay for this import.
            import ctypes

            ctypes.CDLL(None).malloc_trim(ctypes.c_size_t(0))
