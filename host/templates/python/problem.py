"""Judges a result, without trusting the implementation that wrote it."""

from pathlib import Path
from typing import Any

from metewand import read_json, serve_evaluator, write_metrics


def evaluate(
    dataset: Path, contract: str, parameters: dict[str, Any], result_dir: Path, metrics_path: Path
) -> str:
    truth = sum(read_json(dataset / "data.json")["values"])
    error = abs(read_json(result_dir / "result.json")["data"]["answer"] - truth)
    write_metrics(metrics_path, {"error": error})
    return "reached" if error == 0 else "not_reached"


serve_evaluator(evaluate)
