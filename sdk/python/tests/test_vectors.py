"""The conformance vectors that all SDKs share."""

import json
import re
from functools import partial
from unittest.mock import Mock

import metewand
from metewand import JsonError, ProtocolError, canonical_bytes, parse_json
from sum_workers import materialize

from host import HostCase, vectors


class Vectors(HostCase):
    def test_canonical_forms_and_their_digests(self):
        for case in vectors("canonical-json")["cases"]:
            with self.subTest(case["name"]):
                for value in (parse_json(case["input"]), json.loads(case["input"])):
                    self.assertEqual(canonical_bytes(value), case["canonical"].encode())
                metewand.write_json(self.output / "a", parse_json(case["input"].encode()))
                entry = metewand.file_entry(self.output, "a", "application/json")
                self.assertEqual(entry["sha256"], case["sha256"])

    def test_refused_texts(self):
        for case in vectors("errors")["json"]:
            text = bytes.fromhex(case["hex"]) if "hex" in case else case["text"].encode()
            (self.output / "a").write_bytes(text)
            for read, source in ((parse_json, text), (metewand.read_json, self.output / "a")):
                with self.subTest(case["name"]):
                    with self.assertRaises(JsonError) as caught:
                        read(source)
                    self.assertEqual(caught.exception.code, case["code"])

    def assert_ends_with(self, worker, code):
        unread, error = worker.finish()
        self.assertIsInstance(error, ProtocolError)
        self.assertEqual((unread, error.code), (b"", code))

    def test_broken_frames_end_serving_without_a_response(self):
        for case in vectors("errors")["frames"]:
            for begin in (self.start, self.greet):
                with self.subTest(case["name"], begin=begin.__name__):
                    worker = begin("implementation")
                    worker.send(b" " * case.get("spaces", 0) + case["text"].encode())
                    self.assert_ends_with(worker, case["code"])

    def test_identities(self):
        for kind, outcome in (("valid", "ok"), ("invalid", "invalid_request")):
            for case in vectors("identities")[kind]:
                with self.subTest(case):
                    field = {case["field"]: case["identity"]}
                    if "worker_id" in field:
                        actual = self.start("implementation").outcome("hello", **field)
                    else:
                        actual = self.solver().outcome("prepare", **field)
                    self.assertEqual(actual, outcome)

    def seeded(self, text):
        """For each role with a seed: a worker, its callback, the seed's place and a request."""
        prepare, make = Mock(), Mock(wraps=materialize)
        maker = self.greet(
            "dataset_materializer", partial(metewand.serve_dataset_materializer, make)
        )
        for worker, callback, place, method, field in (
            (self.solver(prepare=prepare), prepare, 4, "prepare", "implementation_seed"),
            (maker, make, 2, "materialize", "dataset_seed"),
        ):
            request = worker.request(method, **{field: "$SEED"}).replace('"$SEED"', text)
            yield worker, callback, place, request

    def test_valid_seeds_arrive_as_integers(self):
        for case in vectors("seeds")["valid"]:
            for worker, callback, place, request in self.seeded(case["text"]):
                with self.subTest(request):
                    self.assertTrue(json.loads(worker.exchange(request))["ok"])
                    self.assertEqual(repr(callback.call_args.args[place]), str(case["value"]))

    def test_invalid_seeds_reach_no_callback(self):
        for case in vectors("seeds")["invalid"]:
            for worker, callback, _, request in self.seeded(case["text"]):
                with self.subTest(request):
                    line = worker.exchange(request)
                    if case["code"] == "invalid_request":
                        self.assertEqual(json.loads(line)["error"]["code"], case["code"])
                    else:
                        self.assertEqual(line, b"")
                        self.assert_ends_with(worker, case["code"])
                    callback.assert_not_called()

    def test_conversations(self):
        for conversation in vectors("exchanges")["conversations"]:
            with self.subTest(conversation["name"], role=conversation["role"]):
                worker = self.start(conversation["role"])
                for step in conversation["steps"]:
                    self.take(step, worker)
                self.assertEqual(worker.finish(), (b"", None))

    def take(self, step, worker):
        self.output = self.folder()
        request = re.sub(
            r"\$([A-Z]+)", lambda name: str(getattr(self, name[1].lower())), step["request"]
        )
        line = worker.exchange(request).decode()
        if "response" in step:
            line = re.sub(r'(?<="implementation_time_ns":)\d+', "0", line)
            self.assertEqual(line, step["response"].replace("$SDK", "metewand-python") + "\n")
        else:
            response = json.loads(line)
            self.assertTrue(response["error"].pop("message"))
            failure = {"ok": False, "error": {"code": step["error"]}}
            self.assertEqual(response, failure | {"id": json.loads(request)["id"]})
        if "files" in step:
            files = {path.name: path.read_text() for path in self.output.iterdir()}
            self.assertEqual(files, step["files"])
