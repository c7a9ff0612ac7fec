"""The work of `with_sdk.py`, with `json` and ordinary files. It checks nothing."""

import json
import os
import sys
import time
from typing import Any


def read(path: str) -> Any:
    with open(path, "rb") as file:
        return json.loads(file.read())


def write(path: str, value: object) -> None:
    with open(path, "wb") as file:
        file.write(json.dumps(value).encode())


def answer(request: dict[str, Any], values: list[int]) -> dict[str, Any]:
    match request["method"]:
        case "prepare":
            values[:] = read(request["dataset_dir"] + "/data.json")
        case "execute":
            start = time.perf_counter_ns()
            data = {"answer": sum(values)}
            elapsed = time.perf_counter_ns() - start
            envelope = {"schema_version": 1, "data": data, "files": []}
            write(request["result_dir"] + "/result.json", envelope)
            result = {"manifest": "result.json"}
            return {"result": result, "statistics": {}, "implementation_time_ns": elapsed}
        case "evaluate":
            error = abs(read(request["result_dir"] + "/result.json")["data"]["answer"] - 6)
            write(request["metrics_path"], {"schema_version": 1, "data": {"error": error}})
            return {"verdict": "reached" if error == 0 else "invalid"}
        case "reset":
            values.clear()
        case "hello":
            offers = ["one_shot"] if sys.argv[1] == "implementation" else []
            worker = request["worker_id"]
            return {"protocol": 1, "worker_id": worker, "sdk": None, "capabilities": offers}
    return {}


def serve() -> None:
    values: list[int] = []
    responses = int(os.environ["METEWAND_PROTOCOL_WRITE_FD"])
    with open(int(os.environ["METEWAND_PROTOCOL_READ_FD"]), "rb") as requests:
        for line in requests:
            request = json.loads(line)
            response = {"id": request["id"], "ok": True} | answer(request, values)
            os.write(responses, json.dumps(response).encode() + b"\n")
            if request["method"] == "shutdown":
                return


serve()
