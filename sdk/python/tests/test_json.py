"""What the vectors cannot say about JSON: Python's own types."""

import enum
from collections import OrderedDict
from decimal import Decimal

from metewand import JsonError, canonical_bytes, parse_json, read_json, write_json

from host import HostCase


class Json(HostCase):
    def assert_refused(self, function, argument, code):
        with self.assertRaises(JsonError) as caught:
            function(argument)
        self.assertIsInstance(caught.exception, ValueError)
        self.assertEqual(caught.exception.code, code)

    def test_integral_floats_and_negative_zero_become_integers(self):
        text = "[1.0, -0, -0.0, 1e2, 0.5, true]"
        for source in (text, text.encode(), text + " " * 5000):
            self.assertEqual(repr(parse_json(source)), "[1, 0, 0, 100, 0.5, True]")

    def test_a_str_is_held_to_the_same_rules_as_bytes(self):
        self.assert_refused(parse_json, "\ufeff1", "byte_order_mark")
        self.assert_refused(parse_json, '"\ud800"', "lone_surrogate")

    def test_a_long_text_hides_no_unsafe_integer(self):
        self.assert_refused(parse_json, f"[{'1,' * 5000}{2**53}]", "unsafe_integer")

    def test_values_outside_the_domain_are_refused(self):
        cycle = []
        cycle.append(cycle)
        for code, values in {
            "non_finite_number": [float("nan"), float("inf"), -float("inf")],
            "unsafe_integer": [2**53, -(2**53), 2.0**53, 1e300, 10**5000],
            "lone_surrogate": ["\ud800", {"\udc00": 1}, "\ud83d\ude00"],
            "too_deep": [cycle],
        }.items():
            for value in values:
                self.assert_refused(canonical_bytes, {"a": [value]}, code)

    def test_nothing_is_coerced(self):
        subclasses = [type("Own", (base,), {})() for base in (int, float, str, list)]
        member = enum.IntEnum("Number", "one").one
        others = [(1,), {1}, b"a", {1: 1}, {None: 1}, object(), Decimal(1), OrderedDict(), member]
        for value in subclasses + others:
            with self.subTest(type(value)):
                self.assert_refused(canonical_bytes, [value], "unrepresentable_value")

    def test_a_file_holds_exactly_the_canonical_form(self):
        path = self.output / "a.json"
        write_json(path, list(range(50_000)))
        self.assertEqual(read_json(path), list(range(50_000)))
        write_json(str(path), {"b": -0.0, "a": [None, True, "é"]})
        self.assertEqual(path.read_bytes(), '{"a":[null,true,"é"],"b":0}'.encode())

    def test_a_refused_value_leaves_the_file_alone(self):
        path = self.dataset / "data.json"
        self.assertRaises(JsonError, write_json, path, float("nan"))
        self.assertEqual(read_json(str(path)), {"values": [1, 2, 3]})
