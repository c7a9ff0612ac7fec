"""Write Metewand workers in Python, with nothing but the standard library."""

from ._canonical import canonical_bytes, write_json
from ._envelopes import file_entry, write_dataset_manifest, write_metrics, write_result
from ._errors import Invalid, JsonError, ProtocolError, Skip, WorkerError
from ._implementation import Implementation, serve_implementation
from ._parse import parse_json, read_json
from ._roles import serve_dataset_materializer, serve_evaluator
from ._server import VERSION as __version__

__all__ = [
    "Implementation",
    "Invalid",
    "JsonError",
    "ProtocolError",
    "Skip",
    "WorkerError",
    "__version__",
    "canonical_bytes",
    "file_entry",
    "parse_json",
    "read_json",
    "serve_dataset_materializer",
    "serve_evaluator",
    "serve_implementation",
    "write_dataset_manifest",
    "write_json",
    "write_metrics",
    "write_result",
]
