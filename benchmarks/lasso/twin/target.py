"""Ends a curve where the manifest's `target` does."""

from benchopt.stopping_criterion import StoppingCriterion


class Target(StoppingCriterion):  # type: ignore[misc]
    def check_convergence(self, points: list[dict[str, float]]) -> tuple[bool, float]:
        return points[-1]["objective_relative_gap"] <= 1e-6, 0
