"""A function as an implementation. A generator takes a step for each value that it yields; any
other function finishes in its first."""

from collections.abc import AsyncGenerator, Generator, Sequence
from time import perf_counter_ns
from types import AsyncGeneratorType, GeneratorType

from .._canonical import write_bytes
from .._domain import Any, Object
from .._implementation import nothing_prepared, own_time
from .._server import Handler
from .awaiting import wait
from .batch import Batch
from .binding import Source
from .failures import Mistake
from .garbage import Collector
from .worker import FunctionWorker, built_in
from .writing import Writer, to_json

# After a longer attempt, a collection is worth its time: cycles would count as the next one's memory.
_COLLECT_AFTER_NS = 5_000_000


class Solver(FunctionWorker):
    def __init__(self, references: Sequence[str]) -> None:
        super().__init__(references)
        self.capabilities += [
            "one_shot",
            "stepping",
            "batch",
            "trim",
            *["setup"][: len(references) - 1],
        ]
        self._set_up: Object = {}
        self._collector = Collector()
        self._batch: Batch | None = None
        self._steps: Generator[Any, None, Any] | AsyncGenerator[Any, None] | None = None
        self._result: Any = None
        self._spent = 0

    def handlers(self) -> dict[str, Handler]:
        return {
            "arguments": self.arguments,
            "setup": self.setup,
            "prepare": self.prepare,
            "advance": self.advance,
            "snapshot": self.snapshot,
            "reset": self.reset,
            "trim": self.trim,
        }

    def load(self) -> None:
        super().load()
        self._collector.settle()

    def setup(self, request: Object) -> Object:
        function, self._set_up = self.function(1), {}
        hidden = request["context"].get("hidden", ())
        made = function.run(
            function.bind(request["implementation_parameters"], self._sources(request), hidden)
        )
        self._set_up = {} if made is None else function.fields(made)
        return {}

    def prepare(self, request: Object) -> Object:
        self._batch = self._steps = self._result = None
        context, own = request["context"], request["implementation_parameters"]
        control = context.get("control", {})
        sources = [
            *self._sources(request),
            ("the results of `setup`", self._set_up),
            ("the keys of `curve`", control),
        ]
        if len(self.references) > 1:
            own = {name: value for name, value in own.items() if name not in self.function(1).names}
        arguments = self.function().bind(own | control, sources, context.get("hidden", ()))
        self._batch = Batch(self.function(), arguments, self._set_up, context.get("calls", 1))
        self._collector.settle()
        return {}

    def advance(self, request: Object) -> Object:
        if self._batch is None:
            raise nothing_prepared()
        done, finished, elapsed = 1, True, 0
        if self._steps is None:
            self._result, elapsed = self._batch.run()
            if type(self._result) in (GeneratorType, AsyncGeneratorType):
                self._steps = self._result
        if type(self._steps) is AsyncGeneratorType:
            (done, finished), stepping = wait(self._await_steps(self._steps, request["steps"]))
            elapsed += stepping
        elif type(self._steps) is GeneratorType:
            start = perf_counter_ns()
            done, finished = self._step(self._steps, request["steps"])
            elapsed += perf_counter_ns() - start
        self._spent += elapsed
        response = {
            "finished": finished,
            "implementation_time_ns": own_time(elapsed),
            "steps_done": done,
        }
        if self._steps is None and self._batch.calls > 1:
            response["calls"] = self._batch.calls
        return response

    def snapshot(self, request: Object) -> Object:
        writer = Writer(request["result_dir"])
        data: dict[str, str] = {}
        if self._steps is not None and self._result is self._steps:
            raise Mistake(f"`{self.function().name}` ended without yielding a result")
        result = self.function().fields(self._result)
        for name, value in result.items():
            writer.field(name, value, data)
        members = ",".join([f"{to_json(name)}:{text}" for name, text in data.items()])
        files = to_json(writer.inventory()) if writer.files else "[]"
        envelope = f'{{"data":{{{members}}},"files":{files},"schema_version":1}}'
        # A field called `result` may have taken the usual name.
        is_taken = any(entry["path"] == "result.json" for entry in writer.files)
        manifest = ".result.json" if is_taken else "result.json"
        write_bytes(f"{writer.directory}/{manifest}", envelope.encode())
        return {"result": {"manifest": manifest}, "statistics": {}}

    def reset(self, _: Object) -> Object:
        if type(self._steps) is AsyncGeneratorType:
            wait(self._steps.aclose())
        elif type(self._steps) is GeneratorType:
            self._steps.close()
        self._batch = self._steps = self._result = None
        self._collector.settle(fully=self._spent > _COLLECT_AFTER_NS)
        self._spent = 0
        return {}

    def trim(self, _: Object) -> Object:
        self._collector.trim()
        return {}

    def _step(self, generator: Generator[Any, None, Any], steps: int) -> tuple[int, bool]:
        done = 0
        try:
            while done < steps:
                self._result = next(generator)
                done += 1
        except StopIteration as end:
            if end.value is None:
                return done, True
            self._result = end.value
            return done + 1, True
        return done, False

    async def _await_steps(
        self, generator: AsyncGenerator[Any, None], steps: int
    ) -> tuple[int, bool]:
        for done in range(steps):
            try:
                self._result = await anext(generator)
            except StopAsyncIteration:
                return done, True
        return steps, False

    def _sources(self, request: Object) -> list[Source]:
        return [
            ("the dataset's fields", self.dataset(request)),
            ("the problem's parameters", request["problem_parameters"]),
            ("the implementation's parameters", request["implementation_parameters"]),
            built_in(
                seed=request["implementation_seed"],
                seed_index=request["context"]["seed_index"],
                dataset_dir=request["dataset_dir"],
            ),
        ]
