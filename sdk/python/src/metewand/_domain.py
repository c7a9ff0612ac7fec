"""The limits of the protocol's JSON, which reading and writing share."""

from os import PathLike

# Importing `typing` or `pathlib` would each add a tenth to a worker's start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any as Any  # noqa: PLC0414
else:
    Any = object

Object = dict[str, Any]
AnyPath = str | PathLike[str]

MAX_SAFE_INTEGER = 2**53 - 1
MAX_DEPTH = 100
