"""Writes the values that a function returns as files. Nothing is pickled."""

import json
import math
import os
import sys
from collections.abc import Collection, Iterable, Mapping
from functools import partial

from .._canonical import write_bytes
from .._domain import MAX_DEPTH, MAX_SAFE_INTEGER, Any, Object
from .._envelopes import file_entry
from . import sparse
from .failures import Mistake

ARRAY = "application/x-npy"
BYTES = "application/vnd.metewand.bytes"
VALUE = "application/vnd.metewand.value+json"
TYPED = "application/vnd.metewand.typed+json"
TAG = "$type"

# What the fields in a result's `data` may take together. The host refuses an envelope of 64 MiB.
_MOST_DATA_BYTES = 63 << 20
# A longer list of floats is written in binary, which is thirty times as fast as their digits.
_MOST_FLOATS_AS_TEXT = 1 << 20
# Python refuses to convert an integer of over 4,300 digits to or from decimal.
_MOST_DECIMAL_BITS = 14_000

# Not the canonical form, which would hand a float 1.0 on as an integer.
_encoder = partial(json.JSONEncoder, separators=(",", ":"), allow_nan=False, check_circular=False)
to_json = _encoder(default=lambda tuples: tuples.items).encode
_to_typed_json = _encoder(default=lambda tuples: {TAG: tuples.tag, "items": tuples.items}).encode


class _Tuples:
    """A tuple or a list of tuples, which is written both as plain lists and with its type."""

    def __init__(self, tag: str, items: list[Any]) -> None:
        self.tag, self.items = tag, items


class Writer:
    """Gathers the inventory of one folder."""

    def __init__(self, directory: str) -> None:
        self.directory = directory
        self.files: list[Object] = []
        self._data_bytes = 0
        self._name = ""
        self._parts = 0
        self._is_in_domain = True
        self._has_tuples = False

    def field(self, name: object, value: object, data: dict[str, str] | None = None) -> None:
        """Writes a field. If the protocol's JSON can hold it, its text goes into `data`, if given.
        Where that or its file leaves its type open, `NAME/typed.json` has it for functions."""
        if not isinstance(name, str) or not _can_name_a_file(name):
            raise Mistake(f"{name!r} cannot name a field; use a short text without slashes")
        self._name, self._parts, self._is_in_domain = name, 0, True
        self._has_tuples = False
        if _is_array(value) or isinstance(value, bytes | bytearray):
            members = self._bulk(value, name)
            if "class" in members:
                self._write_typed(members)
            return
        encoded = self._encode(value, MAX_DEPTH - 2)
        if self._has_tuples:
            self._write_typed(encoded)
        text = to_json(encoded)
        fits = self._is_in_domain and self._data_bytes + len(text) <= _MOST_DATA_BYTES
        if data is not None and fits:
            data[name] = text
            self._data_bytes += len(text)
        else:
            self._write_json(f"{name}.json", text, VALUE)

    def inventory(self) -> list[Object]:
        return sorted(self.files, key=lambda entry: entry["path"].encode())

    def _write_typed(self, encoded: Any) -> None:
        os.makedirs(f"{self.directory}/{self._name}", exist_ok=True)
        self._write_json(f"{self._name}/typed.json", _to_typed_json(encoded), TYPED)

    def _write_json(self, path: str, text: str, media_type: str) -> None:
        write_bytes(f"{self.directory}/{path}", text.encode())
        self.files.append(file_entry(self.directory, path, media_type))

    def _encode(self, value: Any, room: int) -> Any:
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, float) and not math.isfinite(value):
            return self._tagged("float", value=spelling(value))
        if isinstance(value, int) and value.bit_length() > _MOST_DECIMAL_BITS:
            return self._tagged("int", value=hex(value))
        if isinstance(value, int | float):
            self._is_in_domain &= abs(value) <= MAX_SAFE_INTEGER
            return float(value) if isinstance(value, float) else int(value)
        if not room:
            raise self._unfit("nests too deeply, or holds itself")
        if isinstance(value, list):
            return self._list(value, room - 1)
        if isinstance(value, tuple):
            return self._tuples("tuple", self._items(value, room - 1))
        # A sparse matrix in the `dok` format is a dict too.
        if isinstance(value, Mapping) and not _is_sparse(value):
            return self._dict(value, room - 1)
        if isinstance(value, set | frozenset):
            tag = "set" if isinstance(value, set) else "frozenset"
            return self._tagged(tag, items=self._items(_in_order(value), room - 1))
        if type(value) is complex:
            return self._tagged("complex", items=self._items((value.real, value.imag), 1))
        return self._encode_library_value(value)

    def _list(self, items: list[Any], room: int) -> Any:
        kinds = set(map(type, items))
        if len(items) > _MOST_FLOATS_AS_TEXT and all(issubclass(kind, float) for kind in kinds):
            import struct

            packed = struct.pack(f"<{len(items)}d", *items)
            return self._tagged("floats", file=self._file(self._next_stem(), packed))
        if kinds == {tuple} and room:
            return self._tuples("tuples", [self._items(item, room - 1) for item in items])
        # The sum shows, without a step in Python for each number, that all are in the domain.
        if kinds in ({int}, {float}) and sum(map(abs, items)) <= MAX_SAFE_INTEGER:
            return items
        return self._items(items, room)

    def _items(self, items: Iterable[Any], room: int) -> list[Any]:
        return [self._encode(item, room) for item in items]

    def _tuples(self, tag: str, items: list[Any]) -> Any:
        self._has_tuples = True
        return _Tuples(tag, items)

    def _dict(self, members: Mapping[Any, Any], room: int) -> Object:
        if TAG not in members and all(isinstance(key, str) for key in members):
            return {self._text(key): self._encode(item, room) for key, item in members.items()}
        return self._tagged("dict", items=[self._items(pair, room) for pair in members.items()])

    def _text(self, text: str) -> str:
        """Half of a surrogate pair, as in an undecodable file name, is outside the domain."""
        if not text.isascii():
            self._is_in_domain &= text.encode(errors="ignore").decode() == text
        return text

    def _encode_library_value(self, value: Any) -> Any:
        numpy = sys.modules.get("numpy")
        if _is_array(value) or isinstance(value, bytes | bytearray):
            return self._bulk(value, self._next_stem())
        if numpy and isinstance(value, numpy.bool_ | numpy.int64):
            return self._encode(value.item(), 1)
        if numpy and isinstance(value, numpy.generic):
            return self._tagged("scalar", file=self._file(self._next_stem(), numpy.asarray(value)))
        if _is_sparse(value):
            return self._tagged("sparse", **sparse.to_members(value, self._sparse_part))
        raise self._unfit(
            f"holds a {type(value).__name__}, which cannot pass between processes; give arrays, "
            "sparse matrices, bytes, numbers, strings, lists, tuples, sets or dicts"
        )

    def _bulk(self, value: Any, stem: str) -> Object:
        """Bytes or an array, with the `class` that its file does not tell."""
        kind = "bytearray" if isinstance(value, bytearray) else None
        if _is_array(value):
            value, kind = self._plain_array(value)
        tag = "array" if _is_array(value) else "bytes"
        return self._tagged(tag, file=self._file(stem, value), **({"class": kind} if kind else {}))

    def _plain_array(self, array: Any) -> tuple[Any, str | None]:
        numpy = sys.modules["numpy"]
        if type(array) in (numpy.matrix, numpy.recarray):
            return array, type(array).__name__
        if type(array) is not numpy.ndarray and type(array) is not numpy.memmap:
            raise self._unfit(
                f"has a {type(array).__name__}, of which only the elements would arrive; give "
                "`numpy.asarray` of it, and any mask or unit as a field of its own"
            )
        if array.dtype.kind in "OT" and all(isinstance(item, str) for item in array.flat):
            if any(item.endswith("\0") for item in array.flat):
                raise self._unfit("has an array with a string that ends in NUL; give a list")
            kind = "object" if array.dtype.kind == "O" else "StringDType"
            return array.astype(object).astype(str), kind
        return array, None

    def _sparse_part(self, array: Any, layout: str) -> Object:
        return self._tagged("array", file=self._file(self._next_stem(), array, layout))

    def _tagged(self, tag: str, **members: object) -> Object:
        self._is_in_domain = False
        return {TAG: tag, **members}

    def _unfit(self, fault: str) -> Mistake:
        return Mistake(f"the field `{self._name}` {fault}")

    def _next_stem(self) -> str:
        os.makedirs(f"{self.directory}/{self._name}", exist_ok=True)
        self._parts += 1
        return f"{self._name}/{self._parts}"

    def _file(self, stem: str, value: Any, sparse_layout: str | None = None) -> str:
        if not _is_array(value):
            write_bytes(f"{self.directory}/{stem}.bin", value)
            self.files.append(file_entry(self.directory, f"{stem}.bin", BYTES))
            return f"{stem}.bin"
        if value.dtype.hasobject:
            raise self._unfit("has an array of objects; give an array of numbers, or a list")
        sys.modules["numpy"].save(f"{self.directory}/{stem}.npy", value, allow_pickle=False)
        order = {"<": "little", ">": "big", "|": "not_applicable"}[value.dtype.str[0]]
        data_type = value.dtype.name if value.dtype.kind in "biufc" else value.dtype.str[1:]
        representation = {"shape": list(value.shape), "data_type": data_type, "byte_order": order}
        if sparse_layout:
            representation["sparse_layout"] = sparse_layout
        self.files.append(
            file_entry(self.directory, f"{stem}.npy", ARRAY, representation=representation)
        )
        return f"{stem}.npy"


def spelling(number: float) -> str:
    """As JavaScript spells it, and Python, R and Rust read it."""
    return {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}.get(
        text := repr(float(number)), text
    )


def _is_array(value: object) -> bool:
    """A value cannot be an array unless its maker has imported NumPy."""
    return "numpy" in sys.modules and isinstance(value, sys.modules["numpy"].ndarray)


def _is_sparse(value: object) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(value)


def _in_order(items: Collection[Any]) -> list[Any]:
    """An order that no hash seed changes, so that a dataset's digest is the same in each run."""
    return sorted(items, key=None if set(map(type, items)) in ({int}, {str}) else _order_key)


def _order_key(item: object) -> str:
    if isinstance(item, frozenset):
        return f"{{{','.join(sorted(map(_order_key, item)))}}}"
    if isinstance(item, tuple):
        return f"({','.join(map(_order_key, item))})"
    return hex(item) if type(item) is int else repr(item)


def _can_name_a_file(name: str) -> bool:
    return 0 < len(name.encode()) <= 200 and name[0] != "." and {"/", "\\", "\0"}.isdisjoint(name)
