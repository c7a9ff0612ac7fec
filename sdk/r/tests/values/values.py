"""Values that start in Python and pass through R, and Python's view of those that start in R."""

import math

import numpy as np
import scipy.sparse

GRID = np.arange(24).reshape(2, 3, 4)
SPARSE = np.array([[0, 1.5, 0], [2, 0, 3]])
TYPES = [order + kind for order in "<>" for kind in ("i1", "i2", "i4", "i8", "u1", "u2", "u4")]
TYPES += [order + kind for order in "<>" for kind in ("u8", "f2", "f4", "f8", "c8", "c16")]


def extremes(name):
    limits = np.iinfo(name)
    return np.array([max(limits.min, 1 - 2**53), 0, min(limits.max, 2**53 - 1)], name)


def make():
    return {
        "matrix": GRID[0] / 2,
        "cube": GRID,
        "fortran": np.asfortranarray(GRID),
        "typed": {name: GRID.astype(name) for name in TYPES},
        "extremes": {name: extremes(name) for name in TYPES if name[1] in "iu"},
        "halves": np.arange(2**16, dtype="u2").view("f2"),
        "negative": np.array([-1, 5]),
        "complex": np.array([1 + 2j, -3j], "c8"),
        "flags": GRID[0] % 3 == 0,
        "words": np.array([["", "é"], ["😀 b", "NA"]]),
        "single": np.array([7.0]),
        "empty": np.zeros((0, 3)),
        "blob": b"\x00\xff",
        "rows": scipy.sparse.csr_array(SPARSE),
        "columns": scipy.sparse.csc_array(SPARSE),
        "numbers": [0.1, 2.5, math.inf],
        "plain": {"a": None, "b": [True, "x\0\n", 3, 3.0], "c": {}, "d": [], "$type": [[1], 2]},
        "wide": [-math.inf, "and", 1e300, 5e-324],
    }


def same(sent, back):
    if scipy.sparse.issparse(sent):
        return back.format == sent.format and same(sent.toarray(), back.toarray())
    if isinstance(back, np.ndarray):
        return np.array_equal(sent, back, equal_nan=back.dtype.kind == "f")
    if type(sent) is not type(back):
        return False
    if isinstance(sent, dict):
        return sent.keys() == back.keys() and all(same(sent[key], back[key]) for key in sent)
    if isinstance(sent, list):
        return len(sent) == len(back) and all(map(same, sent, back))
    return sent == back


def compare(back, matrix_back):
    sent = make()
    changed = [name for name in sent if not same(sent[name], back[name])]
    return {"changed": changed, "matrix": matrix_back.tolist()}


def echo(values):
    assert values["matrix"].tolist() == [[1, 3, 5], [2, 4, 6]]
    assert values["cube"][1, 2, 3] == 24 and values["cube"][1, 0, 0] == 2
    assert values["words"].tolist() == ["é", "", "😀"]
    assert values["columns"].toarray().tolist() == [[0, 0, 2], [1, 0, 0]]
    assert values["one"].shape == (1,) and values["imaginary"] == 2j
    assert type(values["double"]) is float and type(values["integer"]) is int
    return {"back": values}
