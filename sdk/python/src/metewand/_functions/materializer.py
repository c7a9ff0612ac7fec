"""A function that makes a dataset, or derives further fields from one."""

from .._domain import Object
from .._envelopes import write_dataset_manifest
from .._server import Handler
from .reading import Fields
from .worker import FunctionWorker, built_in
from .writing import Writer


class Materializer(FunctionWorker):
    def handlers(self) -> dict[str, Handler]:
        return {"arguments": self.arguments, "materialize": self.materialize}

    def materialize(self, request: Object) -> Object:
        function, context, parameters = (
            self.function(),
            request["context"],
            request["dataset_parameters"],
        )
        source = request["source_dir"]
        inputs = Fields(source, context.get("dataset_manifest"))
        sources = [
            ("the parameters", parameters),
            ("the dataset's fields", inputs),
            built_in(
                seed=request["dataset_seed"],
                seed_index=context["seed_index"],
                dataset_dir=source,
                source_dir=source,
            ),
        ]
        writer = Writer(request["output_dir"])
        fields = function.fields(function.run(function.bind(parameters, sources)))
        for name, value in fields.items():
            writer.field(name, value)
        return {"dataset": {"manifest": write_dataset_manifest(writer.directory, writer.files)}}
