"""The Lasso without an intercept: minimize |y - X coef|² / 2n + alpha |coef|₁."""

from typing import Any

import metewand
import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]


def penalty(X: Any, y: Vector, strength: float) -> dict[str, float]:
    """At a strength of 1, the solution is just zero."""
    return {"alpha": strength * np.abs(X.T @ y).max() / len(y)}


def evaluate(X: Any, y: Vector, alpha: float, coef: Vector | list[float]) -> dict[str, float]:
    coef, n = np.asarray(coef, dtype=np.float64), len(y)
    if coef.shape != (X.shape[1],):
        raise metewand.Invalid(f"`coef` has the shape {coef.shape}, not ({X.shape[1]},)")
    residual = y - X @ coef
    objective = residual @ residual / (2 * n) + alpha * np.abs(coef).sum()
    # Shrunk until it is feasible, the residual is a dual point, whose value bounds the optimum.
    dual_point = residual / max(1, np.abs(X.T @ residual).max() / (n * alpha))
    gap = objective - dual_point @ (y - dual_point / 2) / n
    return {
        "objective": objective,
        "duality_gap": gap,
        "relative_gap": gap / (y @ y / (2 * n)),
        "nonzeros": int(np.count_nonzero(coef)),
    }
