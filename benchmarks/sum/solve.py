"""The implementations: four ways to add doubles. The argument chooses one."""

import math
import sys
from array import array
from collections.abc import Callable
from pathlib import Path

from wire import Object, serve, write_envelope


def loop(values: list[float]) -> float:
    total = 0.0
    for value in values:
        total += value
    return total


def pairwise(values: list[float], block: int) -> float:
    if len(values) <= block:
        return sum(values)
    middle = len(values) // 2
    return pairwise(values[:middle], block) + pairwise(values[middle:], block)


ALGORITHMS: dict[str, Callable[..., float]] = {
    "loop": loop,
    "builtin": sum,
    "pairwise": pairwise,
    "fsum": math.fsum,
}
algorithm = ALGORITHMS[sys.argv[1]]
prepared: Object = {}


def prepare(request: Object) -> Object:
    """Loads the data, which is not on the clock."""
    data = Path(request["dataset_dir"], "values.f64").read_bytes()
    prepared["values"] = array("d", data).tolist()
    prepared["parameters"] = request["implementation_parameters"]
    return {}


def execute(request: Object) -> Object:
    total = algorithm(prepared["values"], **prepared["parameters"])
    path = Path(request["result_dir"], "result.json")
    write_envelope(path, data={"sum": total}, files=[])
    return {
        "result": {"manifest": path.name},
        "statistics": {},
        "implementation_time_ns": None,
    }


def reset(_: Object) -> Object:
    prepared.clear()
    return {}


serve("one_shot", prepare=prepare, execute=execute, reset=reset)
