"""One contestant. Load in `prepare`, and solve in `execute`."""

from pathlib import Path
from typing import Any

from metewand import Implementation, read_json, serve_implementation, write_result


class Solver(Implementation):
    def prepare(
        self,
        dataset_instance: Path,
        problem_contract: str,
        problem_parameters: dict[str, Any],
        implementation_parameters: dict[str, Any],
        seed: int,
    ) -> None:
        self.values = read_json(dataset_instance / "data.json")["values"]

    def execute(self, budget: None, observation_control: object) -> None:
        self.answer = sum(self.values)

    def write_result(self, directory: Path) -> str:
        return write_result(directory, {"answer": self.answer})

    def reset(self) -> None:
        vars(self).clear()


serve_implementation(Solver())
