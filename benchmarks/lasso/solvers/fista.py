"""Accelerated proximal gradient descent. Each `yield` is a step of the curve."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse.linalg import svds


def solve(X: Any, y: Any, alpha: float, seed: int) -> Iterator[dict[str, Any]]:
    # The step size is part of the method, so finding it is on the clock.
    (norm,) = svds(X, k=1, tol=1e-2, return_singular_vectors=False, rng=seed)
    step = 1 / (1.01 * norm) ** 2
    threshold = step * alpha * len(y)
    coef = ahead = np.zeros(X.shape[1])
    weight = 1.0
    while True:
        moved = ahead + step * (X.T @ (y - X @ ahead))
        previous, coef = coef, moved - np.clip(moved, -threshold, threshold)
        previous_weight, weight = weight, (1 + np.sqrt(1 + 4 * weight**2)) / 2
        ahead = coef + (previous_weight - 1) / weight * (coef - previous)
        yield {"coef": coef}
