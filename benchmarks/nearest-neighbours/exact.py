"""Compares each query with every point."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

# Queries for each matrix product, which bounds the memory.
BATCH = 64


def build(points: Floats) -> dict[str, Floats]:
    return {"half_norms": np.sum(points**2, axis=1) / 2}


def query(points: Floats, half_norms: Floats, queries: Floats, k: int) -> dict[str, object]:
    neighbours = np.empty((len(queries), k), np.int64)
    for start in range(0, len(queries), BATCH):
        # Half the squared distance, less a term that is the same for all points.
        scores = half_norms - queries[start : start + BATCH] @ points.T
        neighbours[start : start + BATCH] = np.argpartition(scores, k - 1)[:, :k]
    return {"neighbours": neighbours}
