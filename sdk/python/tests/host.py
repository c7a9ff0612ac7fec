"""Plays the host, over real pipes, to a worker that runs in a thread."""

import io
import json
import os
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr, suppress
from functools import partial
from pathlib import Path

from metewand import serve_implementation
from sum_workers import SERVERS, Sum

LIMIT = 1 << 20
WORKER = "mw1-resolved-worker-" + "a" * 64
CONTRACT = "mw1-problem-contract-" + "b" * 64


def vectors(name):
    return json.loads((Path(__file__).parents[3] / f"fixtures/vectors/{name}.json").read_bytes())


class Worker:
    def __init__(self, serve, requests):
        self.defaults = requests
        read_fd, requests = os.pipe()
        responses, write_fd = os.pipe()
        self.requests, self.responses = os.fdopen(requests, "wb"), os.fdopen(responses, "rb")

        def run():
            try:
                serve(read_fd=read_fd, write_fd=write_fd)
            finally:
                os.close(read_fd)
                os.close(write_fd)

        pool = ThreadPoolExecutor(1)
        self.serving = pool.submit(run)
        pool.shutdown(wait=False)

    def send(self, content):
        with suppress(BrokenPipeError):
            self.requests.write(content)
            self.requests.flush()

    def exchange(self, text):
        self.send(text.encode() + b"\n")
        return self.responses.readline()

    def request(self, method, **fields):
        return json.dumps({"id": "0", "method": method} | self.defaults.get(method, {}) | fields)

    def ask(self, method, **fields):
        return json.loads(self.exchange(self.request(method, **fields)))

    def outcome(self, method, **fields):
        response = self.ask(method, **fields)
        return "ok" if response["ok"] else response["error"]["code"]

    def finish(self):
        """Ends the requests. Gives the unread output, and the exception that ended serving."""
        with suppress(BrokenPipeError):
            self.requests.close()
        unread = b"" if self.responses.closed else self.responses.read()
        self.responses.close()
        return unread, self.serving.exception()


class HostCase(unittest.TestCase):
    def setUp(self):
        self.log = self.enterContext(redirect_stderr(io.StringIO()))
        self.source, self.dataset, self.result, self.output = (self.folder() for _ in range(4))
        (self.dataset / "data.json").write_text('{"values":[1,2,3]}')
        (self.result / "result.json").write_text(
            '{"data":{"answer":8},"files":[],"schema_version":1}'
        )

    def folder(self):
        return Path(self.enterContext(tempfile.TemporaryDirectory()))

    def start(self, role, serve=None):
        problem = {
            "dataset_dir": str(self.dataset),
            "problem_contract_id": CONTRACT,
            "problem_parameters": {"offset": 2},
        }
        requests = {
            "hello": {"protocols": [1], "role": role, "worker_id": WORKER},
            "materialize": {
                "source_dir": str(self.source),
                "dataset_parameters": {"values": [1]},
                "dataset_seed": 5,
                "output_dir": str(self.output),
            },
            "prepare": problem | {"implementation_parameters": {"a": 1}, "implementation_seed": 7},
            "check_applicability": problem
            | {"implementation_parameters": {"a": 1}, "dataset_manifest": "dataset-manifest.json"},
            "execute": {"result_dir": str(self.output)},
            "evaluate": problem
            | {"result_dir": str(self.result), "metrics_path": str(self.output / "m.json")},
        }
        worker = Worker(serve or SERVERS[role], requests)
        self.addCleanup(worker.finish)
        return worker

    def greet(self, role, serve=None):
        worker = self.start(role, serve)
        worker.hello = worker.ask("hello")
        self.assertTrue(worker.hello["ok"], worker.hello)
        return worker

    def solver(self, **methods):
        """A greeted `Sum`, with these functions in place of its methods."""
        changed = type("Changed", (Sum,), {k: staticmethod(v) for k, v in methods.items()})
        return self.greet("implementation", partial(serve_implementation, changed()))

    def prepared(self, **methods):
        worker = self.solver(**methods)
        self.assertEqual(worker.outcome("prepare"), "ok")
        return worker
