"""The lifecycle of an implementation, and what its clock covers."""

import json
import os
from functools import partial
from threading import Event
from unittest.mock import Mock, patch

from metewand import Implementation, canonical_bytes, serve_implementation, write_result
from sum_workers import Sum

from host import CONTRACT, HostCase


class Lifecycle(HostCase):
    def test_callbacks_get_the_documented_arguments(self):
        prepare, execute = Mock(), Mock(return_value=None)
        write = Mock(side_effect=lambda directory: write_result(directory, {}, manifest="r.json"))
        response = self.prepared(prepare=prepare, execute=execute, write_result=write).ask(
            "execute"
        )
        prepare.assert_called_once_with(self.dataset, CONTRACT, {"offset": 2}, {"a": 1}, 7)
        execute.assert_called_once_with(None, None)
        write.assert_called_once_with(self.output)
        self.assertEqual(response["result"], {"manifest": "r.json"})
        self.assertEqual(response["statistics"], {})

    def test_statistics_must_be_a_json_object(self):
        for statistics in ([], 0, "", {"a": float("nan")}, {"a": (1,)}, {1: 1}):
            with self.subTest(statistics):
                worker = self.prepared(execute=Mock(return_value=statistics))
                self.assertEqual(worker.outcome("execute"), "operation_failed")
                self.assertEqual(os.listdir(self.output), [])

    def test_the_result_is_complete_when_the_reply_comes(self):
        def write(directory):
            manifest = write_result(directory, {"text": "x" * 200_000})
            os.set_blocking(worker.responses.fileno(), False)
            early.append(worker.responses.peek())
            os.set_blocking(worker.responses.fileno(), True)
            written.set()
            return manifest

        early, written = [], Event()
        worker = self.prepared(write_result=write)
        worker.send(worker.request("execute").encode() + b"\n")
        self.assertTrue(written.wait(120))
        self.assertEqual(early, [b""])
        manifest = json.loads(worker.responses.readline())["result"]["manifest"]
        document = json.loads((self.output / manifest).read_bytes())
        self.assertEqual(len(document["data"]["text"]), 200_000)

    def test_the_manifest_must_be_a_file_in_the_assigned_folder(self):
        real = self.output / "real"
        real.touch()
        (self.output / "link").symlink_to("real")
        (self.output / "folder").mkdir()
        for manifest in ("absent", "link", "folder", "folder/../real", str(real), None):
            with self.subTest(manifest):
                worker = self.prepared(write_result=Mock(return_value=manifest))
                self.assertEqual(worker.outcome("execute"), "operation_failed")

    def test_a_failure_leaves_nothing_prepared(self):
        for callback, method in (
            ("execute", "execute"),
            ("write_result", "execute"),
            ("reset", "reset"),
        ):
            with self.subTest(callback):
                worker = self.prepared(**{callback: Mock(side_effect=OSError)})
                self.assertEqual(worker.outcome(method), "operation_failed")
                self.assertEqual(worker.outcome("execute"), "invalid_request")
                self.assertEqual(worker.outcome("prepare"), "ok")

    def test_by_default_reset_is_unsupported_and_shutdown_succeeds(self):
        class Plain(Implementation):
            prepare, execute, write_result = Sum.prepare, Sum.execute, Sum.write_result

        worker = self.greet("implementation", partial(serve_implementation, Plain()))
        outcomes = [worker.outcome(name) for name in ("prepare", "reset", "execute", "shutdown")]
        self.assertEqual(outcomes, ["ok", "unsupported_operation", "invalid_request", "ok"])

    def test_shutdown_runs_once_and_ends_serving_even_if_it_fails(self):
        for effect, outcome in ((None, "ok"), (OSError, "operation_failed")):
            shutdown = Mock(side_effect=effect)
            worker = self.solver(shutdown=shutdown)
            self.assertEqual(worker.outcome("shutdown"), outcome)
            self.assertEqual(worker.finish(), (b"", None))
            shutdown.assert_called_once_with()

    def test_applicability_is_offered_only_with_its_hook(self):
        self.assertEqual(self.solver().outcome("check_applicability"), "unsupported_operation")
        check = Mock(side_effect=[None, "too large", False])
        worker = self.solver(check_applicability=check)
        self.assertEqual(worker.hello["capabilities"], ["one_shot", "applicability"])
        self.assertEqual(worker.ask("check_applicability")["outcome"], "applicable")
        check.assert_called_once_with(self.dataset, CONTRACT, {"offset": 2}, {"a": 1})
        refusal = worker.ask("check_applicability")
        self.assertEqual((refusal["outcome"], refusal["reason"]), ("not_applicable", "too large"))
        self.assertEqual(worker.outcome("check_applicability"), "operation_failed")

    def test_a_control_is_taken_only_with_fresh_sequence_and_echoed_as_it_came(self):
        class Restarting(Sum):
            fresh_sequence = True

            def execute(self, budget, observation_control):
                super().execute(budget, None)
                return {"limit": observation_control and observation_control.pop("max_iter")}

        control = {"observation_control": {"max_iter": 8}}
        self.assertEqual(self.prepared().outcome("execute", **control), "invalid_request")
        worker = self.greet("implementation", partial(serve_implementation, Restarting()))
        self.assertEqual(worker.hello["capabilities"], ["one_shot", "fresh_sequence"])
        self.assertEqual(worker.outcome("prepare"), "ok")
        self.assertEqual(worker.outcome("execute", observation_control=8), "invalid_request")
        response = worker.ask("execute", **control)
        self.assertEqual(response["statistics"], {"limit": 8})
        self.assertEqual(response["observation_control"], {"max_iter": 8})
        self.assertEqual(worker.outcome("prepare"), "ok")
        response = worker.ask("execute", result_dir=str(self.folder()))
        self.assertEqual(response["statistics"], {"limit": None})
        self.assertNotIn("observation_control", response)


class Timing(HostCase):
    def reported(self, duration):
        """What is reported on a clock that each step advances, and `execute` by `duration`."""
        now = [0]

        def taking(nanoseconds, function):
            def step(*arguments):
                now[0] += nanoseconds
                return function(*arguments)

            return step

        with (
            patch("time.perf_counter_ns", lambda: now[0]),
            patch("metewand._implementation.canonical_bytes", taking(1000, canonical_bytes)),
            patch("metewand._server.canonical_bytes", taking(2000, canonical_bytes)),
        ):
            worker = self.prepared(
                prepare=taking(4000, Mock()),
                execute=taking(duration, Mock(return_value={"steps": 1})),
                write_result=taking(8000, lambda directory: write_result(directory, {})),
            )
            return worker.ask("execute")["implementation_time_ns"]

    def test_only_execute_is_on_the_clock(self):
        for duration in (0, 37, 2**53 - 1):
            self.assertEqual(self.reported(duration), duration)

    def test_a_duration_outside_the_safe_range_is_null(self):
        for duration in (-1, 2**53):
            self.assertIsNone(self.reported(duration))
