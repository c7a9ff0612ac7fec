"""The functions that write inventories and envelopes."""

import os
from pathlib import Path

from metewand import file_entry, read_json, write_dataset_manifest, write_metrics, write_result

from host import HostCase

# The digest of "abc" in FIPS 180.
ABC = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"


def entry(path="a", **changes):
    return {"path": path, "sha256": ABC, "size_bytes": 3, "media_type": "text/plain"} | changes


class Entries(HostCase):
    def setUp(self):
        super().setUp()
        (self.output / "in").mkdir()
        (self.output / "in/a").write_text("abc")

    def describe(self, path="in/a", **options):
        return file_entry(self.output, path, "text/plain", **options)

    def test_an_entry_has_the_digest_and_size_and_infers_nothing(self):
        self.assertEqual(self.describe(), entry("in/a"))

    def test_a_representation_is_kept(self):
        given = {"shape": [3], "data_type": "u8", "byte_order": "big", "sparse_layout": "csr"}
        self.assertEqual(self.describe(representation=given), entry("in/a", representation=given))

    def test_a_representation_is_checked(self):
        shapes = [{"shape": shape} for shape in ([-1], [True], (3,), [2**53])]
        others = [{}, [], {"rows": 1}, {"byte_order": "native"}, {"data_type": "\ud800"}]
        for wrong in shapes + others:
            with self.subTest(ascii(wrong)):
                self.assertRaises(ValueError, self.describe, representation=wrong)

    def test_an_entry_is_a_regular_file_reached_without_a_link(self):
        (self.output / "link").symlink_to("in")
        os.mkfifo(self.output / "pipe")
        for path in ("in", "link/a", "pipe", "in/../in/a"):
            self.assertRaises(ValueError, self.describe, path)
        self.assertRaises(FileNotFoundError, self.describe, "absent")


class Envelopes(HostCase):
    def test_a_dataset_manifest_is_complete(self):
        self.assertEqual(write_dataset_manifest(self.output, []), "dataset-manifest.json")
        self.assertEqual(write_dataset_manifest(self.output, [], manifest="m"), "m")
        for name in ("dataset-manifest.json", "m"):
            text = (self.output / name).read_text()
            self.assertEqual(text, '{"complete":true,"files":[],"schema_version":1}')

    def test_a_schema_is_named_only_when_given(self):
        for options in ({}, {"schema": "schemas/a.json"}):
            common = {"schema_version": 1, "data": {"a": 1}} | options
            self.assertEqual(write_result(self.output, {"a": 1}, **options), "result.json")
            self.assertEqual(read_json(self.output / "result.json"), common | {"files": []})
            write_metrics(self.output / "exact", {"a": 1}, **options)
            self.assertEqual(read_json(self.output / "exact"), common)

    def writers(self):
        yield lambda files, **options: write_dataset_manifest(self.output, files, **options)
        yield lambda files, **options: write_result(self.output, {}, files=files, **options)

    def test_inventories_are_sorted_by_utf8_and_not_held_against_the_folder(self):
        paths = ["B", "a.b", "a/b", "\ue000", "\U00010000"]
        for write in self.writers():
            manifest = write(map(entry, reversed(paths)))
            self.assertEqual(read_json(self.output / manifest)["files"], list(map(entry, paths)))

    def test_paths_are_normalized_and_relative(self):
        for write in self.writers():
            for path in ("", f"{self.source}/a", "./a", "a/../b", "a//b", "a/", "a\\b", "a\0"):
                self.assertRaises(ValueError, write, [entry(path)])
                self.assertRaises(ValueError, write, [], manifest=path)

    def test_a_faulty_inventory_writes_nothing(self):
        wrong = [entry("m"), entry(sha256="0"), entry(size_bytes=-1), entry(x=1), {"path": "a"}]
        for write in self.writers():
            for files in [[entry(), entry()], ["a"], *([each] for each in wrong)]:
                self.assertRaises(ValueError, write, files, manifest="m")
        self.assertEqual(os.listdir(self.output), [])

    def test_data_and_schema_are_checked_for_form(self):
        for write, path in ((write_result, self.output), (write_metrics, self.output / "m")):
            self.assertRaises(ValueError, write, path, [1])
            self.assertRaises(ValueError, write, path, {"a": float("inf")})
            self.assertRaises(ValueError, write, path, {}, schema={"type": "object"})

    def test_no_parent_folder_is_made(self):
        for write in self.writers():
            self.assertRaises(FileNotFoundError, write, [], manifest="absent/m")
        self.assertRaises(FileNotFoundError, write_metrics, self.output / "absent/m", {})

    def test_no_manifest_is_written_through_a_link(self):
        (self.output / "folder").symlink_to(self.source)
        (self.output / "file").symlink_to(self.source / "m")
        for write in self.writers():
            for manifest in ("folder/m", "file"):
                self.assertRaises(ValueError, write, [], manifest=manifest)
        self.assertFalse((self.source / "m").exists())

    def test_a_path_may_be_a_path_object(self):
        (self.output / "a").write_text("abc")
        self.assertEqual(file_entry(self.output, Path("a"), "text/plain"), entry())
        for write in self.writers():
            self.assertEqual(write([entry(Path("a"))], manifest=Path("m")), "m")
            self.assertEqual(read_json(self.output / "m")["files"], [entry()])
            self.assertRaises(ValueError, write, [], manifest=self.source / "m")
        write_metrics(self.output / "m", {}, schema=Path("s.json"))
        self.assertEqual(read_json(self.output / "m")["schema"], "s.json")

    def test_options_go_by_keyword(self):
        self.assertRaises(TypeError, file_entry, self.dataset, "data.json", "a/b", {"shape": []})
        self.assertRaises(TypeError, write_dataset_manifest, self.output, [], "m")
        self.assertRaises(TypeError, write_result, self.output, {}, "s.json")
        self.assertRaises(TypeError, write_metrics, self.output / "m", {}, "s.json")
