"""How a worker finds its pipes, and what it needs in order to start."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import metewand
from metewand import ProtocolError
from sum_workers import SERVERS

from host import WORKER, HostCase

READ, WRITE = "METEWAND_PROTOCOL_READ_FD", "METEWAND_PROTOCOL_WRITE_FD"


def requests(role):
    hello = {"id": "0", "method": "hello", "protocols": [1], "role": role, "worker_id": WORKER}
    return f'{json.dumps(hello)}\n{{"id":"1","method":"shutdown"}}\n'.encode()


def python(*arguments, **options):
    """Runs an interpreter that sees only the standard library and the SDK."""
    environment = {"PYTHONPATH": str(Path(metewand.__file__).parents[1])}
    command = [sys.executable, "-S", "-B", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, check=False, **options)


class Transport(HostCase):
    def pipe(self, content=b""):
        ends = os.pipe()
        for end in ends:
            self.addCleanup(os.close, end)
        os.write(ends[1], content)
        return ends

    def test_the_variables_name_the_pipes_unless_keywords_do(self):
        for role, serve in SERVERS.items():
            (read_fd, theirs), (responses, write_fd) = self.pipe(), self.pipe()
            for variables, keywords in (
                ({READ: str(read_fd), WRITE: str(write_fd)}, {}),
                ({READ: "wrong", WRITE: str(write_fd)}, {"read_fd": read_fd}),
                ({READ: "wrong", WRITE: "wrong"}, {"read_fd": read_fd, "write_fd": write_fd}),
            ):
                os.write(theirs, requests(role))
                with patch.dict(os.environ, variables):
                    serve(**keywords)
                self.assertTrue(os.read(responses, 4096).endswith(b'{"id":"1","ok":true}\n'))

    def test_only_the_duplicates_are_closed_however_serving_ends(self):
        for content in (requests("implementation"), requests("problem_evaluator"), b"?\n"):
            read_fd, write_fd = self.pipe(content)[0], self.pipe()[1]
            before = os.listdir("/dev/fd")
            with suppress(ProtocolError):
                SERVERS["implementation"](read_fd=read_fd, write_fd=write_fd)
            self.assertEqual(os.listdir("/dev/fd"), before)

    def test_descriptors_must_be_the_right_ends_of_separate_pipes(self):
        first, second = self.pipe(b"?\n"), self.pipe(b"?\n")
        file = self.enterContext(open(self.dataset / "data.json", "r+b")).fileno()
        for read_fd, write_fd in (
            first,
            (first[1], second[1]),
            (first[0], second[0]),
            (file, second[1]),
            (first[0], file),
            (-1, second[1]),
            (2**70, second[1]),
        ):
            with self.assertRaises(ProtocolError) as caught:
                SERVERS["implementation"](read_fd=read_fd, write_fd=write_fd)
            self.assertEqual(caught.exception.code, "invalid_descriptor")

    def test_standard_input_is_no_fallback(self):
        script = Path(__file__).with_name("sum_workers.py")
        process = python(script, "implementation", input=requests("implementation"))
        self.assertEqual((process.returncode, process.stdout), (1, b"to stdout\n"))
        self.assertIn(f"ProtocolError: {READ} is not set".encode(), process.stderr)

    def test_the_standard_library_is_enough(self):
        process = python("-c", "from metewand import *; print(__version__)")
        self.assertEqual(process.stdout, b"0.1.0\n", process.stderr)
