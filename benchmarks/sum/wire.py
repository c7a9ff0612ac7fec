"""The worker's end of the protocol: one line of JSON in, one line out."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

Object = dict[str, Any]


def write_envelope(path: Path, **fields: object) -> None:
    path.write_text(json.dumps({"schema_version": 1, **fields}))


def serve(*capabilities: str, **methods: Callable[[Object], Object]) -> None:
    """Answers each request with the method of that name, until `shutdown`."""

    def hello(request: Object) -> Object:
        offer = {"protocol": 1, "sdk": None, "capabilities": capabilities}
        return offer | {"worker_id": request["worker_id"]}

    methods |= {"hello": hello, "shutdown": lambda _: {}}
    with (
        open(int(os.environ["METEWAND_PROTOCOL_READ_FD"]), "rb") as requests,
        open(int(os.environ["METEWAND_PROTOCOL_WRITE_FD"]), "w") as responses,
    ):
        for request in map(json.loads, requests):
            response = {"id": request["id"]} | answer(request, methods)
            line = json.dumps(response, sort_keys=True, separators=(",", ":"))
            print(line, file=responses, flush=True)
            if request["method"] == "shutdown":
                return


def answer(request: Object, methods: dict[str, Callable[[Object], Object]]) -> Object:
    """An exception ends the worker, and `metewand explain` shows its traceback."""
    if method := methods.get(request["method"]):
        return {"ok": True} | method(request)
    error = {"code": "unsupported_operation", "message": "there is no such method"}
    return {"ok": False, "error": error}
