"""The evaluator: measures a tour, which the validator has found to be a permutation."""

from math import dist
from pathlib import Path
from typing import Any

from metewand import read_json, serve_evaluator, write_metrics


def evaluate(
    dataset: Path, contract: str, parameters: dict[str, Any], result_dir: Path, metrics_path: Path
) -> str:
    cities = read_json(dataset / "cities.json")
    tour = read_json(result_dir / "result.json")["data"]["tour"]
    if len(tour) != len(cities):
        write_metrics(metrics_path, {})
        return "invalid"
    legs = (dist(cities[tour[stop - 1]], cities[city]) for stop, city in enumerate(tour))
    write_metrics(metrics_path, {"length": sum(legs)})
    return "not_required"


serve_evaluator(evaluate)
