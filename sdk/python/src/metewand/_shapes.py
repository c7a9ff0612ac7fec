"""The forms that the fields of requests and envelopes must have."""

import re
from collections.abc import Callable, Mapping

from ._domain import MAX_SAFE_INTEGER, Any, Object


class Shape:
    __slots__ = ("fits", "words")

    def __init__(self, words: str, fits: Callable[[Any], object]) -> None:
        self.words = words
        self.fits = fits


Fields = Mapping[str, Shape]


def mismatch(members: Object, required: Fields, optional: Fields | None = None) -> str | None:
    """What is wrong with an object's fields, to follow the word "has"."""
    for name, value in members.items():
        shape = required.get(name) or (optional and optional.get(name))
        if not shape:
            return f"the unknown field {name!r:.80}"
        if not shape.fits(value):
            return f"a field {name!r} that is not {shape.words}"
    if optional or len(members) < len(required):
        return next((f"no field {name!r}" for name in required if name not in members), None)
    return None


def one_of(*words: str) -> Shape:
    return Shape(f"one of {', '.join(words)}", lambda value: type(value) is str and value in words)


def list_of(item: Shape) -> Shape:
    return Shape(
        f"a list in which each item is {item.words}",
        lambda value: type(value) is list and all(map(item.fits, value)),
    )


def _text_like(words: str, pattern: str) -> Shape:
    matches = re.compile(pattern).fullmatch
    return Shape(words, lambda value: type(value) is str and matches(value))


def _is_relative(path: object) -> bool:
    if type(path) is not str or "\\" in path or "\0" in path:
        return False
    return _NO_NAMES.isdisjoint(path.split("/"))


_NO_NAMES = frozenset(("", ".", ".."))

TEXT = Shape("a string", lambda value: type(value) is str)
OBJECT = Shape("an object", lambda value: type(value) is dict)
COUNT = Shape(
    "an integer from 0 to 2^53 − 1",
    lambda value: type(value) is int and 0 <= value <= MAX_SAFE_INTEGER,
)
ABSOLUTE_PATH = Shape("an absolute path", lambda value: type(value) is str and value[:1] == "/")
RELATIVE_PATH = Shape("a normalized relative path", _is_relative)
DIGEST = _text_like("a SHA-256 digest", "[0-9a-f]{64}")
WORKER_ID = _text_like("a worker's identity", "mw1-resolved-worker-[0-9a-f]{64}")
CONTRACT_ID = _text_like("a contract's identity", "mw1-problem-contract-[0-9a-f]{64}")
