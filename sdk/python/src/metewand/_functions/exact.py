"""The numbers that the protocol's JSON alters, such as 1.0 and inf, as the manifest has them."""

import json

from .._domain import Any, Object
from .reading import from_json


def read_request(line: bytes) -> Any:
    """The request, in which each field is replaced by its exact text from the context, if any."""
    request = from_json(line)
    context = request.get("context")
    if context and "exact" in context:
        for name, text in context["exact"].items():
            (context if name == "control" else request)[name] = _decode(text)
    return request


def _non_finite(members: Object) -> Any:
    is_tagged = len(members) == 2 and members.get("$type") == "float"
    is_number = is_tagged and members.get("value") in ("NaN", "Infinity", "-Infinity")
    return float(members["value"]) if is_number else members


_decode = json.JSONDecoder(object_hook=_non_finite).decode
