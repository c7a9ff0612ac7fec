"""A function that judges a result. The host compares its metrics with the problem's target."""

import math
from collections.abc import Mapping, Sequence

from .._canonical import write_bytes
from .._domain import MAX_SAFE_INTEGER, Any, Object
from .._envelopes import write_metrics
from .._errors import Invalid
from .._server import Handler
from .failures import Mistake
from .reading import Fields
from .worker import FunctionWorker, built_in
from .writing import spelling, to_json


class Evaluator(FunctionWorker):
    def __init__(self, references: Sequence[str]) -> None:
        super().__init__(references)
        self.capabilities += ["problem_semantics", "reasons", "wide_metrics"]

    def handlers(self) -> dict[str, Handler]:
        return {"arguments": self.arguments, "evaluate": self.evaluate}

    def evaluate(self, request: Object) -> Object:
        function, context, parameters = (
            self.function(),
            request["context"],
            request["problem_parameters"],
        )
        sources = [
            ("the dataset's fields", self.dataset(request, read_only=True)),
            (
                "the result's fields",
                Fields(request["result_dir"], context["result_manifest"], read_only=True),
            ),
            ("the problem's parameters", parameters),
            built_in(
                seed=context["seed"],
                seed_index=context["seed_index"],
                dataset_dir=request["dataset_dir"],
                result_dir=request["result_dir"],
                semantics=request["problem_semantics"],
            ),
        ]
        try:
            metrics = function.fields(function.run(function.bind(parameters, sources)))
        except Invalid as invalid:
            write_metrics(request["metrics_path"], {})
            return {"verdict": "invalid", "reason": str(invalid)[:10_000]}
        wide: dict[str, str] = {}
        # Not in canonical form, which would turn 1.0 into 1.
        envelope = to_json({"data": _narrow(metrics, "", wide), "schema_version": 1})
        write_bytes(request["metrics_path"], envelope.encode())
        return (
            {"verdict": "not_required", "wide_metrics": wide}
            if wide
            else {"verdict": "not_required"}
        )


def _narrow(value: Any, pointer: str, wide: dict[str, str]) -> Any:
    """The value within the protocol's JSON. A number beyond it leaves the nearest that fits, and
    is spelt out in `wide` under its JSON pointer."""
    if type(value) in (int, float) and not abs(value) <= MAX_SAFE_INTEGER:
        wide[pointer] = spelling(value) if type(value) is float else str(value)
        return (
            0
            if type(value) is float and math.isnan(value)
            else MAX_SAFE_INTEGER * (1 if value > 0 else -1)
        )
    if value is None or type(value) in (int, float, str, bool):
        return value
    if type(value) is dict or isinstance(value, Mapping):
        for key in value:
            if not isinstance(key, str):
                raise Mistake(f"the metrics have the key {key!r}, and their keys must be strings")
        return {
            key: _narrow(item, f"{pointer}/{key.replace('~', '~0').replace('/', '~1')}", wide)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [_narrow(item, f"{pointer}/{index}", wide) for index, item in enumerate(value)]
    if hasattr(value, "tolist") and type(plain := value.tolist()) is not type(value):
        return _narrow(plain, pointer, wide)
    raise Mistake(
        f"the metric `{pointer[1:]}` is a {type(value).__name__}; give a number, text, list or dict"
    )
