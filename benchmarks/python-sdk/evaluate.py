"""Holds a fitted slope against the reference."""

from pathlib import Path
from typing import Any

from metewand import read_json, serve_evaluator, write_metrics


def evaluate(
    dataset: Path, contract: str, parameters: dict[str, Any], result: Path, metrics: Path
) -> str:
    reference = read_json(dataset / "reference.json")["slope"]
    error = abs(read_json(result / "result.json")["data"]["slope"] - reference)
    write_metrics(metrics, {"absolute_error": error})
    return "reached" if error <= parameters["tolerance"] else "not_reached"


serve_evaluator(evaluate)
