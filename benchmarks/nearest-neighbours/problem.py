"""The points, the ground truth, and the recall of an answer."""

import metewand
import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
Distances = NDArray[np.float64]

# The libraries compute in single precision, which cannot order neighbours that are this close.
TIE = 1e-6


def clusters(n_points: int, n_queries: int, dimension: int, seed: int) -> dict[str, Vectors]:
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(50, dimension))

    def sample(count: int) -> Vectors:
        noise = rng.normal(size=(count, dimension))
        return np.asarray(rng.choice(centres, count) + noise, np.float32)

    return {"points": sample(n_points), "queries": sample(n_queries)}


def distances(points: Vectors, query: Vectors) -> Distances:
    return np.asarray(np.linalg.norm(points - query.astype(np.float64), axis=1))


def ground_truth(points: Vectors, queries: Vectors, k: int) -> dict[str, Distances]:
    """Each query's distance to its k-th neighbour. Unlike a list of neighbours, it allows ties."""
    radii = [np.partition(distances(points, query), k - 1)[k - 1] for query in queries]
    return {"radius": np.array(radii)}


def evaluate(
    points: Vectors, queries: Vectors, k: int, radius: Distances, neighbours: NDArray[np.int64]
) -> dict[str, float]:
    """`neighbours` has a row of k indices for each query, with -1 where a search found too few."""
    if neighbours.shape != (len(queries), k) or neighbours.dtype.kind not in "iu":
        raise metewand.Invalid(f"`neighbours` must be {len(queries)} rows of {k} integers")
    if neighbours.min() < -1 or neighbours.max() >= len(points):
        raise metewand.Invalid("a neighbour is not one of the points")
    hits = 0
    for query, limit, row in zip(queries, radius, neighbours, strict=True):
        # A neighbour that is named twice counts once.
        distinct = np.unique(row[row >= 0])
        hits += int(np.sum(distances(points[distinct], query) <= limit * (1 + TIE)))
    return {"recall": hits / neighbours.size}
