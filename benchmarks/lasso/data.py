"""Design matrices and responses. Matrices are stored by column, as most of the solvers want."""

from typing import Any

import numpy as np
import scipy.sparse
from sklearn.datasets import load_diabetes
from sklearn.preprocessing import PolynomialFeatures, scale

CORRELATION = 0.6


def dense(n_samples: int, n_features: int, seed: int) -> dict[str, Any]:
    """Gaussian features, each correlated with the one before."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_features, n_samples)).T
    for j in range(1, n_features):
        X[:, j] = CORRELATION * X[:, j - 1] + np.sqrt(1 - CORRELATION**2) * X[:, j]
    return with_response(X, rng)


def sparse(n_samples: int, n_features: int, density: float, seed: int) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    X = scipy.sparse.random(
        n_samples, n_features, density, "csc", rng=rng, data_rvs=rng.standard_normal
    )
    return with_response(X, rng)


def diabetes() -> dict[str, Any]:
    """scikit-learn's 442 diabetes patients: ten measurements and their 45 products."""
    X, y = load_diabetes(return_X_y=True)
    X = PolynomialFeatures(interaction_only=True, include_bias=False).fit_transform(X)
    return {"X": np.asfortranarray(scale(X)), "y": y - y.mean()}


def with_response(X: Any, rng: np.random.Generator) -> dict[str, Any]:
    """One feature in twenty matters, and the noise is a third of the signal."""
    truth = rng.normal(size=X.shape[1])
    truth[np.arange(len(truth)) % 20 != 0] = 0
    signal = X @ truth
    return {"X": X, "y": signal + rng.normal(scale=signal.std() / 3, size=len(signal))}
