"""Takes SciPy's sparse matrices apart into arrays, and puts them together as they were."""

from collections.abc import Callable

from .._domain import Any, Object

_COMPRESSED = ("data", "indices", "indptr")
# The arrays of each layout. `coo` also has `coords`, a list with an array for each dimension.
_PARTS = {
    "csr": _COMPRESSED,
    "csc": _COMPRESSED,
    "bsr": _COMPRESSED,
    "dia": ("data", "offsets"),
    "coo": ("data",),
}
# These formats are made of Python objects, so they are stored in another.
_STORED_AS = {"lil": "csr", "dok": "coo"}


def to_members(matrix: Any, write: Callable[[Any, str], Object]) -> Object:
    """`write` takes an array and the layout, and gives what refers to the array's file."""
    import scipy.sparse

    layout = _STORED_AS.get(matrix.format, matrix.format)
    stored = matrix.asformat(layout)
    members: Object = {part: write(getattr(stored, part), layout) for part in _PARTS[layout]}
    if layout == "coo":
        # SciPy before 1.13 has no `coords`.
        coords = stored.coords if hasattr(stored, "coords") else (stored.row, stored.col)
        members["coords"] = [write(each, layout) for each in coords]
    return members | {
        "layout": layout,
        "shape": [int(length) for length in matrix.shape],
        "format": matrix.format,
        "kind": "matrix" if isinstance(matrix, scipy.sparse.spmatrix) else "array",
        "canonical": bool(getattr(stored, "has_canonical_format", True)),
    }


def from_members(members: Object, read_only: bool) -> Any:
    import scipy.sparse

    layout, is_canonical = members["layout"], members.get("canonical", True)
    parts = {part: members[part] for part in _PARTS[layout]}
    if layout == "coo":
        parts["coords"] = tuple(members["coords"])
    kind = "matrix" if members["kind"] == "matrix" else "array"
    if read_only and not is_canonical and layout != "coo":
        # SciPy sorts the indices and sums duplicates in place whenever it needs that.
        parts = {name: array.copy() for name, array in parts.items()}
    make = getattr(scipy.sparse, f"{layout}_{kind}")
    matrix = make(tuple(parts.values()), shape=tuple(members["shape"]))
    # The constructor narrows indices that fit 32 bits.
    vars(matrix).update({name: parts[name] for name in parts if name in vars(matrix)})
    if layout == "coo":
        matrix.has_canonical_format = is_canonical
    return matrix.asformat(members["format"])
