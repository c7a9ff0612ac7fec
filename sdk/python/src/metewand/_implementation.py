"""The role of a contestant."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod

from ._canonical import canonical_bytes
from ._channel import Channel
from ._domain import MAX_SAFE_INTEGER, TYPE_CHECKING, AnyPath, Object
from ._envelopes import require_file
from ._errors import WorkerError
from ._parse import parse_json
from ._roles import PROBLEM
from ._server import Method, as_path, serve
from ._shapes import ABSOLUTE_PATH, COUNT, OBJECT, TEXT

if TYPE_CHECKING:
    from pathlib import Path

_PREPARE = PROBLEM | {"implementation_parameters": OBJECT, "implementation_seed": COUNT}
_RESULT_DIR = {"result_dir": ABSOLUTE_PATH}
_CHECK = PROBLEM | {"dataset_manifest": TEXT, "implementation_parameters": OBJECT}


class Implementation(ABC):
    """Subclass this, and pass an instance to `serve_implementation`."""

    fresh_sequence = False
    """Set it to take a `curve`: `execute` then gets each point's `observation_control`."""

    @abstractmethod
    def prepare(
        self,
        dataset_instance: Path,
        problem_contract: str,
        problem_parameters: Object,
        implementation_parameters: Object,
        seed: int,
    ) -> None:
        """Establishes clean state for one execution."""

    @abstractmethod
    def execute(self, budget: None, observation_control: Object | None) -> Object | None:
        """Solves, keeps the result on the instance, and returns diagnostic statistics."""

    @abstractmethod
    def write_result(self, directory: Path) -> AnyPath:
        """Writes the result, and returns the relative path of its completed manifest."""

    def reset(self) -> None:
        """Forgets the last attempt. Override it to let the host reuse the process."""
        raise WorkerError("unsupported_operation", "this implementation cannot be reset")

    def shutdown(self) -> None:  # noqa: B027
        """Releases resources before the process exits."""

    def check_applicability(
        self,
        dataset_instance: Path,
        problem_contract: str,
        problem_parameters: Object,
        implementation_parameters: Object,
    ) -> str | None:
        """Why this configuration does not apply, or None if it does. Asked only if overridden."""
        return None


def serve_implementation(
    implementation: Implementation, *, read_fd: int | None = None, write_fd: int | None = None
) -> None:
    """Serves `implementation` until `shutdown`."""
    lifecycle = _Lifecycle(implementation)
    capabilities = ["one_shot"]
    methods: dict[str, Method] = {
        "prepare": (_PREPARE, lifecycle.prepare),
        "execute": (_RESULT_DIR, lifecycle.execute),
        "reset": ({}, lifecycle.reset),
        "shutdown": ({}, lifecycle.shutdown),
    }
    if type(implementation).check_applicability is not Implementation.check_applicability:
        capabilities.append("applicability")
        methods["check_applicability"] = (_CHECK, lifecycle.check_applicability)
    if implementation.fresh_sequence:
        capabilities.append("fresh_sequence")
        methods["execute"] = (_RESULT_DIR, lifecycle.execute, {"observation_control": OBJECT})
    serve("implementation", capabilities, methods, Channel(read_fd, write_fd))


def own_time(nanoseconds: int) -> int | None:
    """A duration as `implementation_time_ns`."""
    return nanoseconds if 0 <= nanoseconds <= MAX_SAFE_INTEGER else None


def nothing_prepared() -> WorkerError:
    return WorkerError("invalid_request", "nothing is prepared; send `prepare` first")


class _Lifecycle:
    """Holds the state that the author's `reset` must not be able to clear."""

    def __init__(self, implementation: Implementation) -> None:
        self.implementation = implementation
        self.is_prepared = False

    def check_applicability(self, request: Object) -> Object:
        reason = self.implementation.check_applicability(*_configuration(request))
        if reason is None:
            return {"outcome": "applicable", "code": "applicable", "reason": "it applies"}
        if type(reason) is not str:
            raise TypeError(f"check_applicability must return a reason or None, not {reason!r}")
        return {"outcome": "not_applicable", "code": "not_applicable", "reason": reason}

    def prepare(self, request: Object) -> Object:
        self.is_prepared = False
        self.implementation.prepare(*_configuration(request), request["implementation_seed"])
        self.is_prepared = True
        return {}

    def execute(self, request: Object) -> Object:
        if not self.is_prepared:
            raise nothing_prepared()
        self.is_prepared = False
        control = request.get("observation_control")
        # A copy, since `execute` may change its argument.
        echo = (
            {} if control is None else {"observation_control": parse_json(canonical_bytes(control))}
        )
        start = time.perf_counter_ns()
        statistics = self.implementation.execute(None, control)
        elapsed = time.perf_counter_ns() - start
        if statistics is not None:
            if type(statistics) is not dict:
                raise TypeError(f"execute must return a dict or None, not {statistics!r:.80}")
            canonical_bytes(statistics)
        manifest = self.implementation.write_result(as_path(request["result_dir"]))
        return {
            "result": {"manifest": require_file(request["result_dir"], manifest)},
            "statistics": statistics or {},
            "implementation_time_ns": own_time(elapsed),
            **echo,
        }

    def reset(self, _: Object) -> Object:
        self.is_prepared = False
        self.implementation.reset()
        return {}

    def shutdown(self, _: Object) -> Object:
        self.implementation.shutdown()
        return {}


def _configuration(request: Object) -> tuple[Path, str, Object, Object]:
    return (
        as_path(request["dataset_dir"]),
        request["problem_contract_id"],
        request["problem_parameters"],
        request["implementation_parameters"],
    )
