from collections.abc import Callable
from typing import Any

import fista
import numpy as np
from benchopt import BaseSolver

from target import Target


class Solver(BaseSolver):  # type: ignore[misc]
    name = "fista"
    stopping_criterion = Target(strategy="callback")

    def set_objective(self, **problem: Any) -> None:
        self.problem = problem

    def warm_up(self) -> None:
        self.run_once()

    def get_next(self, steps: int) -> int:
        """The steps at which Metewand has its points."""
        return steps + max(1, steps // 4)

    def run(self, goes_on: Callable[[], bool]) -> None:
        self.result = {"coef": np.zeros(self.problem["X"].shape[1])}
        steps = fista.solve(**self.problem, seed=0)
        while goes_on():
            self.result = next(steps)

    def get_result(self) -> Any:
        return self.result
