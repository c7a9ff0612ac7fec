from typing import Any

import with_celer
import with_sklearn
from benchopt import BaseSolver

from target import Target

LIBRARIES = {"scikit-learn": with_sklearn.solve, "celer": with_celer.solve}


class Solver(BaseSolver):  # type: ignore[misc]
    name = "restarting"
    parameters = {"library": list(LIBRARIES)}  # noqa: RUF012
    stopping_criterion = Target(strategy="tolerance")

    def set_objective(self, **problem: Any) -> None:
        self.problem = problem

    def warm_up(self) -> None:
        self.run_once(0.1)

    def get_next(self, tol: float) -> float:
        return min(0.1, tol / 10)

    def run(self, tol: float) -> None:
        self.result = LIBRARIES[self.library](**self.problem, tol=tol)

    def get_result(self) -> Any:
        return self.result
