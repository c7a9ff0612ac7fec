"""Writes the documents that describe a dataset, a result and metrics."""

import os
import stat
from collections.abc import Iterable

from ._canonical import canonical_bytes, write_json
from ._domain import AnyPath, Object
from ._shapes import COUNT, DIGEST, OBJECT, RELATIVE_PATH, TEXT, Shape, list_of, mismatch, one_of

_ENTRY = {"path": RELATIVE_PATH, "sha256": DIGEST, "size_bytes": COUNT, "media_type": TEXT}
_REPRESENTATION = {
    "shape": list_of(COUNT),
    "data_type": TEXT,
    "byte_order": one_of("little", "big", "not_applicable"),
    "sparse_layout": TEXT,
}


def file_entry(
    directory: AnyPath, path: AnyPath, media_type: str, *, representation: Object | None = None
) -> Object:
    """The inventory entry of a completed file below `directory`."""
    import hashlib

    path = require_file(directory, path)
    with open(os.path.join(directory, path), "rb", buffering=0) as file:
        digest, size = hashlib.sha256(), 0
        while chunk := file.read(1 << 16):
            digest.update(chunk)
            size += len(chunk)
    entry = {
        "path": path,
        "sha256": digest.hexdigest(),
        "size_bytes": size,
        "media_type": media_type,
    }
    if representation is not None:
        entry["representation"] = representation
    return _checked(entry)


def write_dataset_manifest(
    directory: AnyPath, files: Iterable[Object], *, manifest: AnyPath = "dataset-manifest.json"
) -> str:
    """Writes the complete manifest of a dataset, and returns its relative path."""
    return _write_manifest(directory, manifest, {"schema_version": 1, "complete": True}, files)


def write_result(
    directory: AnyPath,
    data: Object,
    *,
    schema: AnyPath | None = None,
    files: Iterable[Object] = (),
    manifest: AnyPath = "result.json",
) -> str:
    """Writes a result's envelope, and returns its relative path."""
    return _write_manifest(directory, manifest, _envelope(data, schema), files)


def write_metrics(path: AnyPath, data: Object, *, schema: AnyPath | None = None) -> None:
    """Writes the metrics' envelope at exactly `path`."""
    write_json(path, _envelope(data, schema))


def require_file(directory: AnyPath, path: AnyPath) -> str:
    """`path` as a string, if it is a regular file below `directory`, reached without a link."""
    path = _as_text(path)
    _require("the path", path, RELATIVE_PATH)
    reached = os.fspath(directory)
    for part in path.split("/"):
        reached = f"{reached}/{part}"
        mode = os.lstat(reached).st_mode
        if stat.S_ISLNK(mode):
            break
    if not stat.S_ISREG(mode):
        raise ValueError(f"{path!r} must be a regular file, reached without a symbolic link")
    return path


def _write_manifest(
    directory: AnyPath, manifest: AnyPath, document: Object, files: Iterable[Object]
) -> str:
    manifest = _as_text(manifest)
    document["files"] = _inventory(files, manifest)
    reached = os.fspath(directory)
    for part in manifest.split("/"):
        reached = f"{reached}/{part}"
        if os.path.islink(reached):
            raise ValueError(f"the manifest {manifest!r} must be reached without a symbolic link")
    write_json(reached, document)
    return manifest


def _as_text(path: AnyPath) -> str:
    """What is no path stays as it is, for the check of its shape to refuse."""
    return path if type(path) is str or not isinstance(path, os.PathLike) else os.fspath(path)


def _envelope(data: Object, schema: AnyPath | None) -> Object:
    _require("the data", data, OBJECT)
    if schema is None:
        return {"data": data, "schema_version": 1}
    schema = _as_text(schema)
    if type(schema) is not str or not schema:
        raise ValueError(f"the schema must be its path in the manifest, not {schema!r}")
    return {"data": data, "schema": schema, "schema_version": 1}


def _inventory(files: Iterable[Object], manifest: str) -> list[Object]:
    _require("the manifest", manifest, RELATIVE_PATH)
    if not files:
        return []
    entries = sorted(map(_checked, files), key=lambda entry: entry["path"].encode())
    seen = {manifest}
    for path in (entry["path"] for entry in entries):
        if path in seen:
            raise ValueError(f"{path!r} is listed twice, or is the manifest itself")
        seen.add(path)
    return entries


def _checked(entry: Object) -> Object:
    _require("a file entry", entry, OBJECT)
    if "path" in entry and type(entry["path"]) is not str:
        entry = entry | {"path": _as_text(entry["path"])}
    fault = mismatch(entry, _ENTRY, {"representation": OBJECT})
    if not fault and "representation" in entry:
        representation = entry["representation"]
        fault = (
            mismatch(representation, {}, _REPRESENTATION)
            if representation
            else "an empty representation"
        )
    if fault:
        raise ValueError(f"a file entry has {fault}")
    canonical_bytes(entry)
    return entry


def _require(name: str, value: object, shape: Shape) -> None:
    if not shape.fits(value):
        raise ValueError(f"{name} must be {shape.words}, not {value!r:.80}")
