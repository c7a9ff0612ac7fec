"""Several calls of a short function under one reading of the clock, each with its own arguments."""

import sys
from collections.abc import Callable, Container, Iterable, Sequence
from functools import partial
from os import PathLike
from time import perf_counter_ns
from types import CoroutineType

from .._domain import Any, Object
from .awaiting import wait
from .binding import Function

# All copies together stay within a core's cache, as the arguments of a single call would.
_CACHE_BYTES = 512 << 10
# Larger arguments are not copied at all, since that would show in the peak of memory.
_MOST_BYTES = 2 << 20

_IMMUTABLE = frozenset((type(None), bool, int, float, complex, str, bytes, frozenset))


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
        spare, timed = self._sets[: -self.calls], self._sets[-self.calls :]
        result, _ = _time(self._call if spare else _nothing, spare or [()])
        if type(result) is CoroutineType:
            wait(result)
            return wait(_await_each(self._call, timed))
        del result
        result, elapsed = _time(self._call, timed)
        if type(result) is CoroutineType:
            result, awaiting = wait(result)
            elapsed += awaiting
        return result, elapsed


def _time(call: Callable[..., Any], sets: Sequence[tuple[Any, ...]]) -> tuple[Any, int]:
    start = perf_counter_ns()
    for arguments in sets:
        result = call(*arguments)
    return result, perf_counter_ns() - start


async def _await_each(call: Callable[..., Any], sets: Sequence[tuple[Any, ...]]) -> Any:
    for arguments in sets:
        result = await call(*arguments)
    return result


def _call_by_name(call: Callable[..., Any], arguments: Object) -> Any:
    return call(**arguments)


def _nothing() -> None:
    pass


def _copies(arguments: Object, shared: Container[str], most: int) -> list[Object]:
    own = {name: value for name, value in arguments.items() if name not in shared}
    size = _mutable_bytes(own.values())
    if not size:
        return [arguments] * most
    if size > _MOST_BYTES:
        return [arguments]
    copy = _copier(own)
    count = min(most, max(_CACHE_BYTES // size, 2))
    return [arguments, *(arguments | copy() for _ in range(count - 1))]


def _mutable_bytes(values: Iterable[Any]) -> int:
    """What copying the values would take. It stops counting once that is too much."""
    size = 0
    for value in values:
        if type(value) in (list, dict, tuple, set):
            size += sys.getsizeof(value)
            if size <= _MOST_BYTES and not _IMMUTABLE.issuperset(map(type, _items(value))):
                size += _mutable_bytes(_items(value))
        elif hasattr(value, "nnz"):
            # A sparse matrix has a value and up to two indices for each entry, and one for each line.
            size += 24 * value.nnz + 8 * max(1, *value.shape)
        elif _is_mutable(value):
            size += max(sys.getsizeof(value), getattr(value, "nbytes", 0))
        if size > _MOST_BYTES:
            break
    return size


def _copier(value: Any) -> Callable[[], Any]:
    if type(value) not in (list, dict):
        # Unlike an array's `copy`, its `__copy__` keeps the order of the elements in memory.
        if hasattr(value, "nbytes"):
            return value.__copy__  # type: ignore[no-any-return]
        from copy import deepcopy

        # A sparse matrix's own `copy` narrows its indices.
        return value.copy if type(value) is set else partial(deepcopy, value)
    if _IMMUTABLE.issuperset(map(type, _items(value))):
        return value.copy  # type: ignore[no-any-return]
    places = enumerate(value) if type(value) is list else value.items()
    inner = [(place, _copier(item)) for place, item in places if _is_mutable(item)]

    def copy() -> Any:
        made = value.copy()
        for place, copy_item in inner:
            made[place] = copy_item()
        return made

    return copy


def _items(container: Any) -> Any:
    return container.values() if type(container) is dict else container


def _is_mutable(value: object) -> bool:
    if type(value) is tuple:
        return any(map(_is_mutable, value))
    return type(value) not in _IMMUTABLE and not isinstance(value, PathLike)
