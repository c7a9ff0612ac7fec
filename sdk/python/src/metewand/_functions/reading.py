"""The fields of a dataset or a result, each loaded only when it is asked for."""

import json
import os
from collections.abc import Iterator, Mapping

from .._domain import Any, Object
from .._parse import read_bytes
from .._server import as_path
from .failures import Mistake
from .writing import ARRAY, BYTES, SPARSE_PARTS, TAG, VALUE

# Keeping a file this small for the next attempt does not show in its memory.
_SMALL_BYTES = 4096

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
        if len(self._files[name]) > 1 or name in self._data:
            raise Mistake(f"`{name}` stands for more than one file or value; ask for the folder")
        [(path, media_type)] = self._files[name].items()
        if media_type == ARRAY:
            return self._array(path)
        if media_type == BYTES:
            return self._bytes(path)
        if media_type == VALUE:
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

        if not self._read_only:
            return numpy.load(f"{self.directory}/{path}", allow_pickle=False)
        if path not in self._kept:
            self._kept[path] = numpy.load(f"{self.directory}/{path}", allow_pickle=False)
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
            case "dict":
                return dict(members["items"])
            case "bytes":
                return self._bytes(members["file"])
            case "array":
                return self._array(members["file"])
            case "scalar":
                return self._array(members["file"])[()]
            case "sparse":
                import scipy.sparse

                kind = "matrix" if members["kind"] == "matrix" else "array"
                parts = tuple(members[part] for part in SPARSE_PARTS[members["layout"]])
                make = getattr(scipy.sparse, f"{members['layout']}_{kind}")
                return make(parts, shape=tuple(members["shape"])).asformat(members["format"])
        return members


def _by_field(entries: list[Object]) -> dict[str, dict[str, str | None]]:
    """For each field, the files or folders that could be it, with the media type of ours."""
    ours: dict[str, dict[str, str | None]] = {}
    others: dict[str, dict[str, str | None]] = {}
    for entry in entries:
        top, slash, _ = entry["path"].partition("/")
        if not slash and entry.get("media_type") in (ARRAY, BYTES, VALUE):
            ours.setdefault(top.rpartition(".")[0], {})[top] = entry["media_type"]
        else:
            others.setdefault(top.partition(".")[0], {})[top] = None
    return others | ours
