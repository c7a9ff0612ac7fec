"""What becomes of an exception, and of a message at the limit of a line."""

import json
import pickle
from unittest.mock import Mock

from metewand import JsonError, ProtocolError, WorkerError

from host import LIMIT, HostCase


class Failures(HostCase):
    def raising(self, error):
        return self.solver(reset=Mock(side_effect=error))

    def test_a_worker_error_is_sent_as_raised(self):
        codes = ("invalid_request", "unsupported_operation", "operation_failed", "internal_error")
        for code in codes:
            for extra in ({}, {"details": {}}, {"details": {"row": [1]}}):
                error = self.raising(WorkerError(code, "é", **extra)).ask("reset")["error"]
                self.assertEqual(error, {"code": code, "message": "é"} | extra)
        self.assertEqual(self.log.getvalue(), "")

    def test_a_worker_error_checks_its_parts(self):
        self.assertRaises(ValueError, WorkerError, "oops", "a")
        for parts in ([""], [1], ["\ud800"], ["a", []], ["a", {"b": float("nan")}]):
            self.assertRaises(ValueError, WorkerError, "operation_failed", *parts)

    def test_errors_survive_the_way_back_from_a_process_pool(self):
        for error in (WorkerError("internal_error", "a", {"b": 1}), JsonError("too_deep", "a")):
            copy = pickle.loads(pickle.dumps(error))
            self.assertEqual((type(copy), vars(copy), str(copy)), (type(error), vars(error), "a"))

    def test_another_exception_fails_the_operation_and_logs_a_traceback(self):
        for error, message in (
            (KeyError("a"), "KeyError: 'a'"),
            (ValueError(), "ValueError"),
            (OSError("\udcff"), "OSError: \\udcff"),
        ):
            response = self.raising(error).ask("reset")
            self.assertEqual(response["error"], {"code": "operation_failed", "message": message})
        self.assertEqual(self.log.getvalue().count("Traceback (most recent call last)"), 3)

    def test_statistics_too_long_to_send_fail_the_operation(self):
        worker = self.prepared(execute=Mock(return_value={"a": "x" * LIMIT}))
        self.assertEqual(worker.outcome("execute"), "operation_failed")
        self.assertIn("Traceback", self.log.getvalue())

    def test_a_failure_may_fill_a_line_and_no_more(self):
        def line(length):
            worker = self.raising(WorkerError("operation_failed", "x" * length))
            return worker.exchange(worker.request("reset"))

        room = LIMIT - len(line(1)) + 1
        self.assertEqual(len(line(room)), LIMIT)
        self.assertEqual(json.loads(line(room + 1))["error"]["code"], "internal_error")

    def test_a_request_may_fill_a_line(self):
        worker = self.solver()
        line = worker.exchange(worker.request("reset").ljust(LIMIT - 1))
        self.assertEqual(line, b'{"id":"0","ok":true}\n')

    def test_an_id_that_leaves_no_room_ends_serving(self):
        worker = self.solver()
        self.assertEqual(worker.exchange(worker.request("dance", id="x" * (LIMIT - 40))), b"")
        self.assertIsInstance(worker.finish()[1], ProtocolError)
