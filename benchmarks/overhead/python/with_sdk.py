"""An implementation and an evaluator on the Python SDK. `without_sdk.py` does the same work."""

import sys
from pathlib import Path
from typing import Any

import metewand


class Sum(metewand.Implementation):
    def prepare(self, dataset: Path, *_: Any) -> None:
        self.values = metewand.read_json(dataset / "data.json")

    def execute(self, *_: Any) -> None:
        self.answer = sum(self.values)

    def write_result(self, directory: Path) -> str:
        return metewand.write_result(directory, {"answer": self.answer})

    def reset(self) -> None:
        self.values = []


def evaluate(_dataset: Path, _contract: str, _parameters: Any, result: Path, metrics: Path) -> str:
    answer = metewand.read_json(result / "result.json")["data"]["answer"]
    metewand.write_metrics(metrics, {"error": abs(answer - 6)})
    return "reached" if answer == 6 else "invalid"


if sys.argv[1] == "implementation":
    metewand.serve_implementation(Sum())
else:
    metewand.serve_evaluator(evaluate)
