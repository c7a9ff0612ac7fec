"""Fits a slope by least squares, with or without first subtracting the mean of x."""

from pathlib import Path
from typing import Any

from metewand import Implementation, read_json, serve_implementation, write_result


class LeastSquares(Implementation):
    def prepare(
        self,
        dataset_instance: Path,
        problem_contract: str,
        problem_parameters: dict[str, Any],
        implementation_parameters: dict[str, Any],
        seed: int,
    ) -> None:
        # Whole numbers are read as integers, whose arithmetic would be exact.
        self.points = [(float(x), float(y)) for x, y in read_json(dataset_instance / "points.json")]
        self.centered = implementation_parameters["centered"]

    def execute(self, budget: None, observation_control: object) -> dict[str, Any]:
        count = len(self.points)
        origin = sum(x for x, _ in self.points) / count if self.centered else 0.0
        sx = sy = sxx = sxy = 0.0
        for x, y in self.points:
            x -= origin
            sx, sy, sxx, sxy = sx + x, sy + y, sxx + x * x, sxy + x * y
        self.slope = (count * sxy - sx * sy) / (count * sxx - sx * sx)
        return {"points": count}

    def write_result(self, directory: Path) -> str:
        return write_result(directory, {"slope": self.slope})

    def reset(self) -> None:
        vars(self).clear()


serve_implementation(LeastSquares())
