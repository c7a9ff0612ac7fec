"""Writes JSON in the canonical form of RFC 8785."""

import os
from json.encoder import encode_basestring

from ._domain import MAX_DEPTH, MAX_SAFE_INTEGER, AnyPath
from ._errors import JsonError, lone_surrogate, non_finite, too_deep, unsafe_integer


def canonical_bytes(value: object) -> bytes:
    """The canonical form of built-in None, bool, int, float, str, list and dict values."""
    try:
        return _text(value, MAX_DEPTH).encode()
    except UnicodeEncodeError:
        raise lone_surrogate() from None


def write_json(path: AnyPath, value: object) -> None:
    """Writes the canonical form. A value that has none leaves the file untouched."""
    write_bytes(path, canonical_bytes(value))


def write_bytes(path: AnyPath, content: bytes) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)
    try:
        write_all(descriptor, content)
    finally:
        os.close(descriptor)


def write_all(descriptor: int, content: bytes) -> None:
    written = os.write(descriptor, content)
    while written < len(content):
        written += os.write(descriptor, memoryview(content)[written:])


def _text(value: object, room: int) -> str:
    # Exact types only: a subclass, such as NumPy's float64, may print or compare otherwise.
    if type(value) is str:
        return encode_basestring(value)
    if type(value) is dict:
        if not room:
            raise too_deep()
        members = ""
        for key in _ordered(value) if value else ():
            members += f",{encode_basestring(key)}:{_text(value[key], room - 1)}"
        return f"{{{members[1:]}}}"
    if type(value) is int:
        if abs(value) > MAX_SAFE_INTEGER:
            raise unsafe_integer(str(value) if value.bit_length() < 128 else "a number")
        return str(value)
    if type(value) is bool:
        return "true" if value else "false"
    if type(value) is float:
        return _float(value)
    if type(value) is list:
        if not room:
            raise too_deep()
        return f"[{','.join([_text(item, room - 1) for item in value])}]"
    if value is None:
        return "null"
    raise JsonError(
        "unrepresentable_value",
        f"a {type(value).__name__} is not JSON; convert it to a built-in list, dict or number",
    )


def _ordered(members: dict[str, object]) -> list[str]:
    """By UTF-16 code units, which differs from Python's order beyond the basic plane."""
    is_ascii = True
    for key in members:
        if type(key) is not str:
            raise JsonError("unrepresentable_value", f"the key {key!r} is not a string")
        is_ascii = is_ascii and key.isascii()
    if is_ascii:
        return sorted(members)
    return sorted(members, key=lambda key: key.encode("utf-16-be"))


def _float(value: float) -> str:
    """ECMAScript's spelling has the digits of `repr`, but uses an exponent only below 1e-6."""
    if not abs(value) <= MAX_SAFE_INTEGER:
        raise unsafe_integer(repr(value)) if value.is_integer() else non_finite(repr(value))
    if value.is_integer():
        return str(int(value))
    mantissa, _, exponent = repr(value).partition("e-")
    if not exponent:
        return mantissa
    if int(exponent) > 6:
        return f"{mantissa}e-{int(exponent)}"
    digits = mantissa.lstrip("-").replace(".", "")
    return f"{'-' if value < 0 else ''}0.{'0' * (int(exponent) - 1)}{digits}"
