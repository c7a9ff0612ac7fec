"""The evaluator: holds each result against the exact sum, in rational arithmetic."""

import json
from array import array
from fractions import Fraction
from functools import lru_cache
from pathlib import Path

from wire import Object, serve, write_envelope


@lru_cache(maxsize=1)
def exact_sum(data: bytes) -> Fraction:
    return sum(map(Fraction, array("d", data)), Fraction())


def evaluate(request: Object) -> Object:
    exact = exact_sum(Path(request["dataset_dir"], "values.f64").read_bytes())
    result = json.loads(Path(request["result_dir"], "result.json").read_bytes())
    error = abs(Fraction(result["data"]["sum"]) / exact - 1)
    write_envelope(Path(request["metrics_path"]), data={"relative_error": float(error)})
    return {"verdict": "not_required"}


serve(evaluate=evaluate)
