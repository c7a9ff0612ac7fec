"""The limits of the protocol's JSON, which reading and writing share."""

from os import PathLike
from typing import Any

Object = dict[str, Any]
AnyPath = str | PathLike[str]

MAX_SAFE_INTEGER = 2**53 - 1
MAX_DEPTH = 100
