"""What a function has in every role."""

from collections.abc import Sequence

from .._domain import Object
from .._errors import Skip
from .._shapes import OBJECT
from .binding import Function
from .reading import Fields

CONTEXT = {"context": OBJECT}
BUILT_IN = "the built-in names"


class FunctionWorker:
    def __init__(self, references: Sequence[str]) -> None:
        self.references = references
        self.capabilities = ["context", "skip", "arguments"]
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
        names = {"required": sorted(self.function().required)}
        if len(self.references) > 1 and not self.function(1).takes_more:
            names["setup"] = list(self.function(1).names)
        return names

    def dataset(self, request: Object, read_only: bool = False) -> Fields:
        """The host never gives two datasets the same folder."""
        if self._dataset is None or self._dataset.directory != request["dataset_dir"]:
            manifest = request["context"]["dataset_manifest"]
            self._dataset = Fields(request["dataset_dir"], manifest, read_only)
        return self._dataset
