"""Faiss's inverted file: the points are divided into cells, and a query probes the nearest."""

import faiss
import numpy as np
from numpy.typing import NDArray


def build(points: NDArray[np.float32], cells: int) -> dict[str, object]:
    index = faiss.index_factory(points.shape[1], f"IVF{cells},Flat")
    index.train(points)
    index.add(points)
    return {"index": index}


def query(
    index: faiss.Index, queries: NDArray[np.float32], k: int, probes: int
) -> dict[str, object]:
    _, neighbours = index.search(queries, k, params=faiss.SearchParametersIVF(nprobe=probes))
    return {"neighbours": neighbours}
