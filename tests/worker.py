#!/usr/bin/env python3
"""A raw worker for any role, which behaves as its script says.

The script is its KEY=VALUE arguments, overlaid with its own role's parameters.

METHOD   names of DEEDS to do on that request. A list has an entry for each such
         request in turn, counted across processes
spoil    how to damage the output: see `spoil`
offers   a capability to offer
answer   the result. The right one is 6, and a negative one is invalid
manifest, outcome, verdict   the response's field of that name

Each test has its own HOME. There the worker appends every request to journal.jsonl,
and holds a lock on `alive` for as long as it or any child of it runs.
"""

import fcntl
import hashlib
import json
import mmap
import os
import signal
import sys
import time
from pathlib import Path

HOME = Path(os.environ["HOME"])
JOURNAL = HOME / "journal.jsonl"
PAYLOAD = b"payload"
PARAMETERS = {
    "materialize": "dataset_parameters",
    "check_applicability": "implementation_parameters",
    "prepare": "implementation_parameters",
    "evaluate": "problem_parameters",
}

arguments = dict(argument.split("=", 1) for argument in sys.argv[1:])
script = dict(arguments)
state = {}


class Refusal(Exception):
    """Carries a failure's code and message."""


def hello(request):
    own = ["one_shot"] if request["role"] == "implementation" else []
    return {
        "protocol": 1,
        "worker_id": request["worker_id"],
        "sdk": {"name": "scripted", "version": "1.2.3"},
        "capabilities": own + script.get("offers", "").split(),
    }


def materialize(request):
    folder = Path(request["output_dir"])
    files = [put(folder, "data.txt", f"seed {request['dataset_seed']}".encode())]
    publish(folder / "manifest.json", complete=True, files=files)
    return {"dataset": {"manifest": "manifest.json"}}


def check_applicability(_):
    outcome = script.get("outcome", "applicable")
    return {"outcome": outcome, "code": "size", "reason": "as the script says"}


def execute(request):
    folder = Path(request["result_dir"])
    files = [put(folder, "a.bin", PAYLOAD), put(folder, "nested/b.bin", PAYLOAD)]
    data = {"answer": script.get("answer", 6)}
    publish(folder / "result.json", data=data, files=files)
    return {
        "result": {"manifest": script.get("manifest", "result.json")},
        "statistics": {"iterations": 3},
        "implementation_time_ns": 7,
    }


def evaluate(request):
    result = json.loads(Path(request["result_dir"], "result.json").read_bytes())
    answer = result["data"]["answer"]
    publish(Path(request["metrics_path"]), data={"error": abs(answer - 6)})
    if answer < 0:
        return {"verdict": "invalid"}
    return {"verdict": script.get("verdict", "not_required")}


def put(folder, name, content):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(content)
    return {
        "path": name,
        "sha256": hashlib.sha256(content).hexdigest(),
        "size_bytes": len(content),
        "media_type": "text/plain",
    }


def publish(path, **fields):
    envelope = {"schema_version": 1, **fields}
    text = spoil(path.parent, path.name, envelope)
    if script.get("spoil") != "no_manifest":
        path.write_text(text or json.dumps(envelope))


def spoil(folder, name, envelope):
    """Gives the output one fault. Returns the envelope's text if the fault is there."""
    files = envelope.get("files")
    first = folder / files[0]["path"] if files else None
    outside = Path(os.environ["TMPDIR"], "outside")
    match script.get("spoil"):
        case "undeclared_file":
            put(folder, "extra", PAYLOAD)
        case "empty_directory":
            (folder / "empty").mkdir()
        case "missing_file":
            first.unlink()
        case "symbolic_link":
            first.symlink_to(first.replace(outside))
        case "hard_link":
            first.hardlink_to(first.replace(outside))
        case "special_file":
            first.unlink()
            os.mkfifo(first)
        case "wrong_digest":
            files[0]["sha256"] = "0" * 64
        case "wrong_size":
            files[0]["size_bytes"] += 1
        case "repeated_path":
            files.append(files[-1])
        case "unsorted":
            files.reverse()
        case "dotted_path":
            files[0]["path"] = "./" + files[0]["path"]
        case "lists_itself":
            files.append(put(folder, name, PAYLOAD))
        case "unknown_field":
            envelope["surprise"] = 1
        case "wrong_version":
            envelope["schema_version"] = 2
        case "foreign_schema":
            envelope["schema"] = "other.json"
        case "huge_number":
            envelope["data"]["huge"] = 2**53
        case "not_finite":
            envelope["data"]["nan"] = float("nan")
        case "duplicate_keys":
            return json.dumps(envelope).replace("{", '{"schema_version":1,', 1)
        case "deep_folders":
            folder.joinpath(*"d" * 100).mkdir(parents=True)
        case "deep_data":
            return json.dumps(envelope).replace("6", "[" * 100_000 + "]" * 100_000, 1)
        case "huge_envelope":
            with open(folder / name, "wb") as sparse:
                sparse.truncate(1 << 40)
            script["spoil"] = "no_manifest"
        case "many_files":
            for number in range(100_001):
                (folder / str(number)).touch()
        case "cut_short":
            return json.dumps(envelope)[:-1]
    return None


def refuse(code, message):
    raise Refusal(code, message)


def hang():
    """Ends in time, so that a failing test leaves nothing for good."""
    time.sleep(300)
    os._exit(1)


def wait():
    deadline = time.monotonic() + 300
    while not (HOME / "go").exists() and time.monotonic() < deadline:
        time.sleep(0.005)


def leave_child():
    """The child has a session of its own, and keeps the protocol's pipes open."""
    ready, tell = os.pipe()
    if os.fork() == 0:
        os.setsid()
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        os.write(tell, b".")
        hang()
    os.read(ready, 1)
    record(method="child")


def writable(path):
    if not os.access(path, os.W_OK):
        path.chmod(0o700)
    return path


def overwrite():
    path = writable(state["dataset"] / "data.txt")
    before = path.stat()
    path.write_bytes(b"x" * before.st_size)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def overwrite_mapped():
    with writable(state["dataset"] / "data.txt").open("r+b") as file:
        state["mapping"] = mmap.mmap(file.fileno(), 0)
    state["mapping"][0] = ord("x")


def flood():
    sys.stdout.buffer.write(b"first words")
    for _ in range(300):
        sys.stdout.buffer.write(b"." * 1_000_000)
    print("last words", flush=True)


def leak():
    message = f"the token is {os.environ['TOKEN']}"
    print(message, flush=True)
    print(message, file=sys.stderr)
    refuse("operation_failed", message)


DEEDS = {
    "exit": lambda: os._exit(7),
    "quit": lambda: os._exit(0),
    "die": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "raise": lambda: 1 / 0,
    "fail": lambda: refuse("operation_failed", "the matrix is singular"),
    "decline": lambda: refuse("unsupported_operation", "not offered"),
    "babble": lambda: print("not JSON", file=state["responses"], flush=True),
    "hang": hang,
    "wait": wait,
    "dawdle": lambda: time.sleep(0.05),
    "ignore_term": lambda: signal.signal(signal.SIGTERM, signal.SIG_IGN),
    "leave_child": leave_child,
    "overwrite": overwrite,
    "overwrite_mapped": overwrite_mapped,
    "add_file": lambda: (writable(state["dataset"]) / "cache").touch(),
    "delete_file": lambda: (writable(state["dataset"]) / "data.txt").unlink(),
    "garble": lambda: os.write(2, b"before \xff\xfe \x1b]0;title\x07\x1b[2J after\n"),
    "flood": flood,
    "leak": leak,
}
METHODS = {
    method.__name__: method
    for method in (hello, materialize, check_applicability, execute, evaluate)
}


def record(**entry):
    entry |= {"pid": os.getpid(), "role": state["role"], "script": script}
    with JOURNAL.open("ab", buffering=0) as journal:
        journal.write(json.dumps(entry).encode() + b"\n")


def contents(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(p.relative_to(folder)): p.read_text(errors="replace") for p in paths}


def observe(request):
    """What the worker finds around it when the request arrives."""
    seen = {key: contents(request[key]) for key in request if key.endswith("_dir")}
    if request["method"] == "hello":
        seen |= {
            "environment": dict(os.environ),
            "arguments": sys.argv[1:],
            "cwd": os.getcwd(),
            "cwd_mode": os.stat(".").st_mode & 0o777,
            "cwd_files": sorted(contents(".")),
            "process_group": os.getpgrp(),
        }
    return seen


def deeds(method):
    chosen = script.get(method, "")
    if isinstance(chosen, list):
        entries = map(json.loads, JOURNAL.read_bytes().splitlines())
        turn = sum((e["method"], e["script"]) == (method, script) for e in entries)
        chosen = "".join(chosen[turn - 1 : turn])
    return [DEEDS[name] for name in chosen.split()]


def answer(request):
    arrived = time.monotonic_ns()
    method = request["method"]
    state.setdefault("role", request.get("role"))
    if method in PARAMETERS:
        script.clear()
        script.update(arguments | request[PARAMETERS[method]])
    if "dataset_dir" in request:
        state["dataset"] = Path(request["dataset_dir"])
    record(method=method, request=request, at_ns=arrived, seen=observe(request))
    try:
        for deed in deeds(method):
            deed()
    except Refusal as refusal:
        code, message = refusal.args
        error = {"code": code, "message": message, "details": {"rank": 2}}
        return {"ok": False, "error": error}
    return {"ok": True} | (METHODS[method](request) if method in METHODS else {})


with (
    open(HOME / "alive", "a") as alive,
    open(int(os.environ["METEWAND_PROTOCOL_READ_FD"]), "rb") as requests,
    open(int(os.environ["METEWAND_PROTOCOL_WRITE_FD"]), "w") as responses,
):
    fcntl.flock(alive, fcntl.LOCK_SH)
    state["responses"] = responses
    for request in map(json.loads, requests):
        response = {"id": request["id"]} | answer(request)
        print(json.dumps(response), file=responses, flush=True)
        if request["method"] == "shutdown":
            break
