"""A raw implementation whose `x` is 100 less its steps. Its arguments are its capabilities."""

import json
import os
import sys
from pathlib import Path


def write(request, steps):
    envelope = {"schema_version": 1, "data": {"x": 100 - steps}, "files": []}
    Path(request["result_dir"], "result.json").write_text(json.dumps(envelope))
    return {"result": {"manifest": "result.json"}, "statistics": {"steps": steps}}


with (
    open(int(os.environ["METEWAND_PROTOCOL_READ_FD"])) as requests,
    open(int(os.environ["METEWAND_PROTOCOL_WRITE_FD"]), "w") as responses,
):
    for request in map(json.loads, requests):
        answer = {}
        match request["method"]:
            case "hello":
                answer = {"protocol": 1, "worker_id": request["worker_id"], "sdk": None}
                answer["capabilities"] = ["one_shot", *sys.argv[1:]]
            case "prepare":
                steps, extra = 0, request["implementation_parameters"].get("extra", 0)
            case "advance":
                done = min(request["steps"], 3 - steps) + extra
                steps += done
                answer = {"steps_done": done, "finished": steps == 3, "implementation_time_ns": 5}
            case "snapshot":
                answer = write(request, steps)
            case "execute":
                steps += request["observation_control"]["n"]
                answer = write(request, steps) | {"implementation_time_ns": 5}
                answer["observation_control"] = request["observation_control"]
        print(json.dumps({"id": request["id"], "ok": True} | answer), file=responses, flush=True)
        if request["method"] == "shutdown":
            break
