"""What a function has in every role."""

from collections.abc import Sequence

from .._domain import Any, Object
from .._errors import Skip
from .._server import as_path
from .binding import Function, Source
from .reading import Fields


class _BuiltIn(dict[str, Any]):
    def __getitem__(self, name: str) -> Any:
        value = super().__getitem__(name)
        return as_path(value) if name.endswith("_dir") else value


def built_in(**values: object) -> Source:
    """A folder becomes a `Path` only for a function that asks for it."""
    return "the built-in names", _BuiltIn(values)


class FunctionWorker:
    def __init__(self, references: Sequence[str]) -> None:
        self.references = references
        self.capabilities = ["context", "skip", "arguments", "returns", "exact_numbers"]
        # Set if the module raised `Skip` as it was imported, for want of a library say.
        self.skipped: Skip | None = None
        self._functions: list[Function] = []
        self._dataset: Fields | None = None

    def load(self) -> None:
        self._functions = [Function(reference) for reference in self.references]

    def function(self, position: int = 0) -> Function:
        if self.skipped:
            raise self.skipped
        return self._functions[position]

    def arguments(self, _: Object) -> Object:
        function, *setups = every = [self.function(at) for at in range(len(self.references))]
        answer = {
            "required": sorted(function.required),
            "named": list(function.names),
            "takes_more": any(each.takes_more for each in every),
        }
        for setup in setups:
            answer["setup_required"] = sorted(setup.required)
            answer["setup_named"] = list(setup.names)
            if not setup.takes_more:
                answer["setup"] = list(setup.names)
        return answer

    def returns(self, _: Object) -> Object:
        from .returns import returned_names

        keys = ["function", "setup"][: len(self.references)]
        answer = {key: returned_names(self.function(at).call) for at, key in enumerate(keys)}
        return {key: names for key, names in answer.items() if names is not None}

    def dataset(self, request: Object, read_only: bool = False) -> Fields:
        """The host never gives two datasets the same folder."""
        if self._dataset is None or self._dataset.directory != request["dataset_dir"]:
            manifest = request["context"]["dataset_manifest"]
            self._dataset = Fields(request["dataset_dir"], manifest, read_only)
        return self._dataset
