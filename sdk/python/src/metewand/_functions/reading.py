"""The fields of a dataset or a result, each loaded only when it is asked for."""

import json
import os
from collections.abc import Iterator, Mapping

from .._domain import Any, Object
from .._parse import read_bytes
from .._server import as_path
from . import sparse
from .failures import Mistake
from .writing import ARRAY, BYTES, TAG, TYPED, VALUE

# Keeping a file this small for the next attempt does not show in its memory.
_SMALL_BYTES = 4096
# NumPy's default of 10,000 bytes is too few for a record with 600 fields.
_LONGEST_HEADER = 1 << 20

_CONTAINERS = {"dict": dict, "tuple": tuple, "set": set, "frozenset": frozenset}

_decode = json.JSONDecoder().raw_decode


def from_json(content: bytes) -> Any:
    """For a text that the host has written or verified."""
    return _decode(content.decode().lstrip())[0]


class Fields(Mapping[str, Any]):
    """Each look-up gives a new value in ordinary memory. With `read_only`, arrays cannot be
    written to instead, and are loaded once."""

    def __init__(self, directory: str, manifest: str | None, read_only: bool = False) -> None:
        """Without a manifest, the folder's files are its fields."""
        self.directory = directory
        self._read_only = read_only
        self._kept: dict[str, Any] = {}
        if manifest is None:
            envelope: Object = {"files": [{"path": name} for name in os.listdir(directory)]}
        else:
            envelope = from_json(read_bytes(f"{directory}/{manifest}"))
        self._data: Object = envelope.get("data", {})
        self._files = _by_field(envelope["files"])

    def __contains__(self, name: object) -> bool:
        return name in self._data or name in self._files

    def __iter__(self) -> Iterator[str]:
        return iter(self._data | self._files)

    def __len__(self) -> int:
        return len(self._data | self._files)

    def __getitem__(self, name: str) -> Any:
        if name not in self._files:
            return self._data[name]
        [(path, media_type), *others] = self._files[name].items()
        if media_type != TYPED and (others or name in self._data):
            raise Mistake(f"`{name}` stands for more than one file or value; ask for the folder")
        if media_type == ARRAY:
            return self._array(path)
        if media_type == BYTES:
            return self._bytes(path)
        if media_type in (VALUE, TYPED):
            text = self._bytes(path).decode()
            return json.loads(text, object_hook=self._untag if TAG in text else None)
        return as_path(f"{self.directory}/{path}")

    def _bytes(self, path: str) -> bytes:
        content: bytes | None = self._kept.get(path)
        if content is None:
            # In one piece, or a large one would count twice in the peak.
            with open(f"{self.directory}/{path}", "rb", buffering=0) as file:
                content = file.readall()
            if self._read_only or len(content) <= _SMALL_BYTES:
                self._kept[path] = content
        return content

    def _array(self, path: str) -> Any:
        import numpy

        if path not in self._kept:
            file = f"{self.directory}/{path}"
            array = numpy.load(file, allow_pickle=False, max_header_size=_LONGEST_HEADER)
            if not self._read_only:
                return array
            self._kept[path] = array
            self._kept[path].flags.writeable = False
        # A view, so that setting its shape does not reach the next evaluation.
        return self._kept[path].view()

    def _untag(self, members: Object) -> Any:
        # An implementation wrote this, and must not have its evaluator read the answers instead.
        if TAG in members and "file" in members and {"", ".."} & set(members["file"].split("/")):
            raise Mistake(f"a value refers to {members['file']!r}, outside its folder")
        match members.get(TAG):
            case "float":
                return float(members["value"])
            case "int":
                return int(members["value"], 16)
            case "complex":
                return complex(*members["items"])
            case "dict" | "tuple" | "set" | "frozenset" as tag:
                return _CONTAINERS[tag](members["items"])
            case "tuples":
                return list(map(tuple, members["items"]))
            case "floats":
                import struct

                packed = self._bytes(members["file"])
                return list(struct.unpack(f"<{len(packed) // 8}d", packed))
            case "bytes":
                content = self._bytes(members["file"])
                return bytearray(content) if "class" in members else content
            case "array":
                return _as_class(self._array(members["file"]), members.get("class"))
            case "scalar":
                return self._array(members["file"])[()]
            case "sparse":
                return sparse.from_members(members, self._read_only)
            case "r":
                return members["value"]
        return members


def _as_class(array: Any, name: str | None) -> Any:
    import numpy

    match name:
        case "matrix" | "recarray":
            return array.view(getattr(numpy, name))
        case "object" | "StringDType":
            return array.astype(object if name == "object" else "T")
    return array


def _by_field(entries: list[Object]) -> dict[str, dict[str, str | None]]:
    """For each field, the files or folders that could be it, with the media type of ours."""
    ours: dict[str, dict[str, str | None]] = {}
    others: dict[str, dict[str, str | None]] = {}
    typed: dict[str, dict[str, str | None]] = {}
    for entry in entries:
        top, slash, _ = entry["path"].partition("/")
        if entry.get("media_type") == TYPED:
            typed[top] = {entry["path"]: TYPED}
        elif not slash and entry.get("media_type") in (ARRAY, BYTES, VALUE):
            ours.setdefault(top.rpartition(".")[0], {})[top] = entry["media_type"]
        else:
            others.setdefault(top.partition(".")[0], {})[top] = None
    return others | ours | typed
