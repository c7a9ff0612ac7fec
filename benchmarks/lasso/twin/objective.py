"""The same Lasso for benchopt. It shares the data and the solvers' code, but not the evaluator."""

from typing import Any

import numpy as np
from benchopt import BaseObjective


class Objective(BaseObjective):  # type: ignore[misc]
    name = "lasso"
    parameters = {"strength": [0.5, 0.1, 0.02]}  # noqa: RUF012

    def set_data(self, X: Any, y: Any) -> None:
        self.X, self.y = X, y
        self.penalty = self.strength * max(abs(X.T @ y))

    def get_objective(self) -> dict[str, Any]:
        return {"X": self.X, "y": self.y, "alpha": self.penalty / len(self.y)}

    def evaluate_result(self, coef: Any) -> dict[str, float]:
        y, residual = self.y, self.y - self.X @ coef
        primal = np.sum(residual**2) / 2 + self.penalty * np.sum(abs(coef))
        shrink = min(1, self.penalty / max(abs(self.X.T @ residual)))
        dual = (y @ y - np.sum((y - shrink * residual) ** 2)) / 2
        return {"value": primal / len(y), "relative_gap": (primal - dual) / (y @ y / 2)}

    def get_one_result(self) -> dict[str, Any]:
        return {"coef": np.zeros(self.X.shape[1])}
