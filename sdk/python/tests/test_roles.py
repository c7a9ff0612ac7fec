"""The callbacks of materializers and evaluators."""

import os
from functools import partial
from unittest.mock import Mock

from metewand import serve_dataset_materializer, serve_evaluator

from host import CONTRACT, HostCase


class Materializer(HostCase):
    def materializer(self, callback):
        return self.greet("dataset_materializer", partial(serve_dataset_materializer, callback))

    def test_it_gets_the_documented_arguments_and_names_its_manifest(self):
        (self.output / "m.json").touch()
        callback = Mock(return_value="m.json")
        response = self.materializer(callback).ask("materialize")
        callback.assert_called_once_with(self.source, {"values": [1]}, 5, self.output)
        self.assertEqual(response["dataset"], {"manifest": "m.json"})
        self.assertEqual((os.listdir(self.source), os.listdir(self.output)), ([], ["m.json"]))

    def test_its_manifest_must_exist(self):
        worker = self.materializer(Mock(return_value="absent.json"))
        self.assertEqual(worker.outcome("materialize"), "operation_failed")


class Evaluator(HostCase):
    def evaluator(self, verdict, **options):
        self.callback = Mock(return_value=verdict)
        return self.greet("problem_evaluator", partial(serve_evaluator, self.callback, **options))

    def test_it_gets_the_documented_arguments_and_alone_gives_the_verdict(self):
        metrics = self.output / "m.json"
        metrics.write_text("never read")
        for verdict in ("invalid", "reached", "not_reached", "not_required"):
            self.assertEqual(self.evaluator(verdict).ask("evaluate")["verdict"], verdict)
            self.callback.assert_called_once_with(
                self.dataset, CONTRACT, {"offset": 2}, self.result, metrics
            )
        self.assertEqual(metrics.read_text(), "never read")

    def test_no_verdict_is_inferred(self):
        (self.output / "m.json").touch()
        for verdict in (None, True, "Reached", ["reached"]):
            self.assertEqual(self.evaluator(verdict).outcome("evaluate"), "operation_failed")

    def test_the_metrics_must_be_written(self):
        self.assertEqual(self.evaluator("reached").outcome("evaluate"), "operation_failed")

    def test_semantics_come_on_request(self):
        (self.output / "m.json").touch()
        worker = self.evaluator("reached", semantics=True)
        self.assertEqual(worker.hello["capabilities"], ["problem_semantics"])
        self.assertEqual(worker.outcome("evaluate", problem_semantics={"rule": 1}), "ok")
        self.assertEqual(self.callback.call_args.args[5:], ({"rule": 1},))
