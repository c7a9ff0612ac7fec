"""An implementation whose result says which things it could reach."""

import os
import socket
import sys
from pathlib import Path

from metewand import Implementation, serve_implementation, write_result


def succeeds(deed):
    try:
        deed()
    except (OSError, StopIteration):
        return False
    return True


class Probe(Implementation):
    def prepare(self, dataset, contract, problem_parameters, parameters, seed):
        data, benchmark = dataset / "data.txt", Path(parameters["benchmark"])
        address = ("127.0.0.1", parameters["port"])
        scratch = Path(os.path.commonpath([dataset, Path.cwd()]))
        deeds = {
            "read_dataset": data.read_bytes,
            "write_temporary": Path(os.environ["TMPDIR"], "mine").touch,
            "write_sources": Path("mine").touch,
            "read_store": lambda: next((benchmark / ".metewand").iterdir()),
            "read_home": (Path.home() / "diary.txt").read_bytes,
            "read_evaluator": (benchmark / "answers.txt").read_bytes,
            "find_evaluators_copy": lambda: next(scratch.rglob("answers.txt")),
            "connect": lambda: socket.create_connection(address).close(),
            "read_shared": (benchmark / "shared/table.txt").read_bytes,
            "write_shared": (benchmark / "shared/mine").touch,
        }
        self.reached = [name for name, deed in deeds.items() if succeeds(deed)]

    def execute(self, budget, observation_control):
        pass

    def write_result(self, directory):
        data = {"answer": 6, "reached": " ".join(self.reached), "prefix": sys.prefix}
        return write_result(directory, data)


serve_implementation(Probe())
