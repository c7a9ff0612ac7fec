"""The two roles that are a single callback: the materializer and the evaluator."""

from __future__ import annotations

import os
from collections.abc import Callable

from ._channel import Channel
from ._domain import TYPE_CHECKING, AnyPath, Object
from ._envelopes import require_file
from ._server import as_path, serve
from ._shapes import ABSOLUTE_PATH, CONTRACT_ID, COUNT, OBJECT

if TYPE_CHECKING:
    from pathlib import Path

_MATERIALIZE = {
    "source_dir": ABSOLUTE_PATH,
    "dataset_parameters": OBJECT,
    "dataset_seed": COUNT,
    "output_dir": ABSOLUTE_PATH,
}
PROBLEM = {
    "dataset_dir": ABSOLUTE_PATH,
    "problem_contract_id": CONTRACT_ID,
    "problem_parameters": OBJECT,
}
_EVALUATE = PROBLEM | {"result_dir": ABSOLUTE_PATH, "metrics_path": ABSOLUTE_PATH}

_VERDICTS = ("invalid", "reached", "not_reached", "not_required")


def serve_dataset_materializer(
    materialize: Callable[[Path, Object, int, Path], AnyPath],
    *,
    read_fd: int | None = None,
    write_fd: int | None = None,
) -> None:
    """Serves `materialize(source_dir, dataset_parameters, seed, output_dir)` until `shutdown`.

    It writes the dataset and then its manifest, and returns the manifest's relative path.
    """

    def handle(request: Object) -> Object:
        source, output = as_path(request["source_dir"]), as_path(request["output_dir"])
        manifest = materialize(
            source, request["dataset_parameters"], request["dataset_seed"], output
        )
        return {"dataset": {"manifest": require_file(output, manifest)}}

    serve(
        "dataset_materializer",
        [],
        {"materialize": (_MATERIALIZE, handle)},
        Channel(read_fd, write_fd),
    )


def serve_evaluator(
    evaluate: Callable[..., str],
    *,
    read_fd: int | None = None,
    write_fd: int | None = None,
    semantics: bool = False,
) -> None:
    """Serves `evaluate(dataset_instance, problem_contract, problem_parameters, result_dir,
    metrics_path)` until `shutdown`. It writes the metrics, and returns the verdict.

    With `semantics`, it gets the problem's `semantics` table as a sixth argument.
    """
    capabilities = ["problem_semantics"] if semantics else []

    def handle(request: Object) -> Object:
        verdict = evaluate(
            as_path(request["dataset_dir"]),
            request["problem_contract_id"],
            request["problem_parameters"],
            as_path(request["result_dir"]),
            as_path(request["metrics_path"]),
            *([request["problem_semantics"]] if semantics else []),
        )
        if verdict not in _VERDICTS:
            raise ValueError(f"the verdict must be one of {', '.join(_VERDICTS)}, not {verdict!r}")
        if not os.path.isfile(request["metrics_path"]):
            raise FileNotFoundError("the evaluator returned without writing its metrics")
        return {"verdict": verdict}

    fields = _EVALUATE | dict.fromkeys(capabilities, OBJECT)
    serve(
        "problem_evaluator",
        capabilities,
        {"evaluate": (fields, handle)},
        Channel(read_fd, write_fd),
    )
