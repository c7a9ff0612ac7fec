"""Several calls of a short function under one reading of the clock, each with its own arguments."""

import sys
from collections.abc import Callable, Container, Sequence
from functools import partial
from os import PathLike
from time import perf_counter_ns

from .._domain import Any, Object
from .binding import Function

# All copies together stay within a core's cache, as the arguments of a single call would.
_CACHE_BYTES = 512 << 10
# Larger arguments are not copied at all, since that would show in the peak of memory.
_MOST_BYTES = 2 << 20

_IMMUTABLE = frozenset((type(None), bool, int, float, complex, str, bytes))


class Batch:
    """It holds the arguments until it is dropped, so that freeing them is not on the clock."""

    def __init__(self, function: Function, arguments: Object, shared: Container[str], most: int):
        """Up to `most` timed calls. The arguments named in `shared` are not copied for each."""
        sets = _copies(arguments, shared, most + 1) if most > 1 else [arguments]
        # Passing arguments by name would add a tenth of a microsecond to each call.
        self._call: Callable[..., Any] = function.call
        if tuple(arguments) == function.positional[: len(arguments)]:
            self._sets = [tuple(each.values()) for each in sets]
        else:
            self._call = partial(_call_by_name, function.call)
            self._sets = [(each,) for each in sets]
        self.calls = max(1, len(sets) - 1)

    def run(self) -> tuple[Any, int]:
        """Gives the last result, and the nanoseconds of the timed calls."""
        # An untimed call comes first and warms the processor's caches: one of the function itself
        # if there are arguments to spare, and else of nothing.
        spare = self._sets[: -self.calls]
        _time(self._call if spare else _nothing, spare or [()])
        return _time(self._call, self._sets[-self.calls :])


def _time(call: Callable[..., Any], sets: Sequence[tuple[Any, ...]]) -> tuple[Any, int]:
    start = perf_counter_ns()
    for arguments in sets:
        result = call(*arguments)
    return result, perf_counter_ns() - start


def _call_by_name(call: Callable[..., Any], arguments: Object) -> Any:
    return call(**arguments)


def _nothing() -> None:
    pass


def _copies(arguments: Object, shared: Container[str], most: int) -> list[Object]:
    copiers = {name: _copier(value) for name, value in arguments.items() if name not in shared}
    size = sum(size for _, size in copiers.values())
    if not size:
        return [arguments] * most
    count = min(most, max(_CACHE_BYTES // size, 2 if size <= _MOST_BYTES else 1))
    copies = (
        arguments | {name: copy() for name, (copy, _) in copiers.items()} for _ in range(count - 1)
    )
    return [arguments, *copies]


def _copier(value: Any) -> tuple[Callable[[], Any], int]:
    """What makes a copy, and the bytes of one. An immutable value is its own copy, of no bytes."""
    if type(value) in _IMMUTABLE or isinstance(value, PathLike):
        return lambda: value, 0
    size = sys.getsizeof(value)
    if type(value) in (list, dict):
        items = value if type(value) is list else value.values()
        if size > _MOST_BYTES or _IMMUTABLE.issuperset(map(type, items)):
            return value.copy, size
        makers, sizes = zip(*map(_copier, items), strict=True)
        if type(value) is list:
            return lambda: [make() for make in makers], size + sum(sizes)
        pairs = list(zip(value, makers, strict=True))
        return lambda: {key: make() for key, make in pairs}, size + sum(sizes)
    if hasattr(value, "nnz"):
        # A sparse matrix has a value and up to two indices for each entry, and one for each line.
        return value.copy, size + 24 * value.nnz + 8 * max(value.shape)
    # Unlike an array's `copy`, this keeps the order of its elements in memory.
    return value.__copy__, max(size, value.nbytes)
