"""Reads JSON as strictly as the protocol demands."""

import json
import os
import re
from collections.abc import Callable

from ._domain import MAX_DEPTH, MAX_SAFE_INTEGER, Any, AnyPath, Object
from ._errors import JsonError, lone_surrogate, non_finite, too_deep, unsafe_integer


def parse_json(bytes_or_text: bytes | str) -> Any:
    """The value of a JSON text. Integral floats and negative zero become integers."""
    if isinstance(bytes_or_text, str):
        text = bytes_or_text
        _require_unicode(text)
    else:
        try:
            text = str(bytes_or_text, "utf-8")
        except UnicodeDecodeError as error:
            raise JsonError("invalid_utf8", f"not UTF-8 at byte {error.start}") from None
    if text.startswith("\ufeff"):
        raise JsonError("byte_order_mark", "the text starts with a byte-order mark")
    if len(text) > MAX_DEPTH and text.count("[") + text.count("{") > MAX_DEPTH:
        _require_shallow(text)
    # Checking each integer in Python would be ten times slower on a long list of small ones.
    decode = _decode if len(text) < 4096 or _LONG_DIGITS.search(text) else _decode_small_integers
    try:
        value = decode(text)
    except json.JSONDecodeError as error:
        raise JsonError("malformed_json", f"the text is not JSON: {error}") from None
    if "\\u" in text:
        _require_unicode(json.dumps(value, ensure_ascii=False))
    return value


def read_json(path: AnyPath) -> Any:
    """The value of a JSON file, by the rules of `parse_json`."""
    return parse_json(read_bytes(path))


def read_bytes(path: AnyPath) -> bytes:
    """Several times cheaper than `open` for the small files that each attempt reads."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        chunks = []
        while chunk := os.read(descriptor, 1 << 16):
            chunks.append(chunk)
        return b"".join(chunks)
    finally:
        os.close(descriptor)


def _require_unicode(text: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise lone_surrogate() from None


def _require_shallow(text: str) -> None:
    """Looks before the decoder does, as that recurses."""
    depth = 0
    for bracket in re.findall(r"[][{}]", re.sub(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?', "", text)):
        depth += 1 if bracket in "[{" else -1
        if depth > MAX_DEPTH:
            raise too_deep()


def _object(pairs: list[tuple[str, Any]]) -> Object:
    members = dict(pairs)
    if len(members) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise JsonError("duplicate_keys", f"the key {key!r} appears twice in one object")
            seen.add(key)
    return members


def _number(spelling: str) -> int | float:
    number = float(spelling)
    if abs(number) > MAX_SAFE_INTEGER:
        raise unsafe_integer(spelling) if number.is_integer() else non_finite(spelling)
    return int(number) if number.is_integer() else number


def _constant(spelling: str) -> None:
    raise non_finite(spelling)


def _decoder(integer: Callable[[str], Any]) -> Callable[[str], Any]:
    return json.JSONDecoder(
        object_pairs_hook=_object, parse_float=_number, parse_int=integer, parse_constant=_constant
    ).decode


_decode, _decode_small_integers = _decoder(_number), _decoder(int)
_LONG_DIGITS = re.compile(r"[0-9]{16}")
