"""USearch's layered graph, which a query walks while it keeps a beam of candidates."""

import os

import numpy as np
from numpy.typing import NDArray
from usearch.index import Index

# USearch takes every core unless it is told otherwise.
THREADS = int(os.environ["OMP_NUM_THREADS"])


def build(points: NDArray[np.float32], links: int) -> dict[str, object]:
    index = Index(ndim=points.shape[1], metric="l2sq", dtype="f32", connectivity=links)
    index.add(np.arange(len(points)), points, threads=THREADS)
    return {"index": index}


def query(index: Index, queries: NDArray[np.float32], k: int, beam: int) -> dict[str, object]:
    # Attempts share the index, but each sets this anew.
    index.expansion_search = beam
    found = index.search(queries, k, threads=THREADS)
    is_found = np.arange(k) < found.counts[:, None]
    return {"neighbours": np.where(is_found, found.keys.astype(np.int64), -1)}
