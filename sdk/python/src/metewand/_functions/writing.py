"""Writes the values that a function returns as files. Nothing is pickled."""

import json
import math
import os
import sys
from collections.abc import Mapping

from .._canonical import write_bytes
from .._domain import MAX_DEPTH, MAX_SAFE_INTEGER, Any, Object
from .._envelopes import file_entry
from .failures import Mistake

ARRAY = "application/x-npy"
BYTES = "application/vnd.metewand.bytes"
VALUE = "application/vnd.metewand.value+json"
TAG = "$type"
SPARSE_PARTS = {"csr": ("data", "indices", "indptr"), "csc": ("data", "indices", "indptr")}

# Not the canonical form, which would hand a float 1.0 on as an integer.
to_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode


class Writer:
    """Gathers the inventory of one folder."""

    def __init__(self, directory: str) -> None:
        self.directory = directory
        self.files: list[Object] = []
        self._name = ""
        self._parts = 0
        self._is_in_domain = True

    def field(self, name: object, value: object, data: Object | None = None) -> None:
        """Writes a field. One that the protocol's JSON can hold goes into `data`, if given."""
        if not isinstance(name, str) or not _can_name_a_file(name):
            raise Mistake(f"{name!r} cannot name a field; use a short text without slashes")
        self._name, self._parts, self._is_in_domain = name, 0, True
        if _is_array(value) or isinstance(value, bytes | bytearray):
            self._file(name, value)
            return
        encoded = self._encode(value, MAX_DEPTH - 2)
        if data is not None and self._is_in_domain:
            data[name] = encoded
        else:
            write_bytes(f"{self.directory}/{name}.json", to_json(encoded).encode())
            self.files.append(file_entry(self.directory, f"{name}.json", VALUE))

    def inventory(self) -> list[Object]:
        return sorted(self.files, key=lambda entry: entry["path"].encode())

    def _encode(self, value: Any, room: int) -> Any:
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, float) and not math.isfinite(value):
            return self._tagged("float", value=spelling(value))
        if isinstance(value, int | float):
            self._is_in_domain &= abs(value) <= MAX_SAFE_INTEGER
            return float(value) if isinstance(value, float) else int(value)
        if not room:
            raise Mistake(f"the field `{self._name}` nests too deeply, or holds itself")
        if isinstance(value, list | tuple):
            return [self._encode(item, room - 1) for item in value]
        if isinstance(value, Mapping):
            if not all(isinstance(key, str) for key in value):
                raise Mistake(f"the field `{self._name}` has a dict whose keys are not all strings")
            members = {self._text(key): self._encode(item, room - 1) for key, item in value.items()}
            return self._tagged("dict", items=list(members.items())) if TAG in members else members
        return self._encode_library_value(value)

    def _text(self, text: str) -> str:
        """Half of a surrogate pair, as in an undecodable file name, is outside the domain."""
        if not text.isascii():
            self._is_in_domain &= text.encode(errors="ignore").decode() == text
        return text

    def _encode_library_value(self, value: Any) -> Any:
        numpy, sparse = sys.modules.get("numpy"), sys.modules.get("scipy.sparse")
        if _is_array(value) or isinstance(value, bytes | bytearray):
            return self._part("array" if _is_array(value) else "bytes", value)
        if numpy and isinstance(value, numpy.bool_ | numpy.int64):
            return self._encode(value.item(), 1)
        if numpy and isinstance(value, numpy.generic):
            return self._part("scalar", numpy.asarray(value))
        if sparse and sparse.issparse(value):
            stored = value.asformat(value.format if value.format in SPARSE_PARTS else "csr")
            if not stored.has_canonical_format:
                # SciPy would do this in place later, which a read-only array forbids.
                stored = stored.copy()
                stored.sum_duplicates()
            parts = {
                p: self._part("array", getattr(stored, p), stored.format)
                for p in SPARSE_PARTS[stored.format]
            }
            shape = [int(length) for length in value.shape]
            kind = "matrix" if isinstance(value, sparse.spmatrix) else "array"
            return self._tagged(
                "sparse", layout=stored.format, shape=shape, format=value.format, kind=kind, **parts
            )
        raise Mistake(
            f"the field `{self._name}` holds a {type(value).__name__}, which cannot pass between "
            "processes; give arrays, sparse matrices, bytes, numbers, strings, lists or dicts"
        )

    def _tagged(self, tag: str, **members: object) -> Object:
        self._is_in_domain = False
        return {TAG: tag, **members}

    def _part(self, tag: str, value: Any, sparse_layout: str | None = None) -> Object:
        os.makedirs(f"{self.directory}/{self._name}", exist_ok=True)
        self._parts += 1
        return self._tagged(
            tag, file=self._file(f"{self._name}/{self._parts}", value, sparse_layout)
        )

    def _file(self, stem: str, value: Any, sparse_layout: str | None = None) -> str:
        if not _is_array(value):
            write_bytes(f"{self.directory}/{stem}.bin", value)
            self.files.append(file_entry(self.directory, f"{stem}.bin", BYTES))
            return f"{stem}.bin"
        if value.dtype.kind in "OT" and all(isinstance(item, str) for item in value.flat):
            value = value.astype(object).astype(str)
        if value.dtype.hasobject or hasattr(value, "mask"):
            raise Mistake(f"the field `{self._name}` has an array of objects, or a masked one")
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


def _can_name_a_file(name: str) -> bool:
    return 0 < len(name.encode()) <= 200 and name[0] != "." and {"/", "\\", "\0"}.isdisjoint(name)
