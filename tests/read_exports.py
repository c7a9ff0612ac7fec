"""Reads rows.csv and rows.parquet as docs/export.md says, and holds them against rows.jsonl."""

import json
import math
import re
import runpy
import sys
from contextlib import suppress
from pathlib import Path

import pandas
import pyarrow.parquet


def flatten(value, path):
    if isinstance(value, dict) and (value or len(path) < 2):
        for key, inner in value.items():
            yield from flatten(inner, (*path, key))
    elif value is not None:
        is_wide = path[0] == "metrics" and value in ("NaN", "Infinity", "-Infinity")
        yield path, float(value) if is_wide else value


def agree(read, value, is_mixed):
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return pandas.isna(read)
    if is_mixed:
        with suppress(ValueError):
            read = json.loads(read)
    return read == value and isinstance(read, str) == isinstance(value, str)


rows = [
    dict(flatten(json.loads(line), ())) for line in Path("rows.jsonl").read_bytes().splitlines()
]
Path("recipe.py").write_text(
    re.search(r"```python\n(.*?)```", Path(sys.argv[1]).read_text(), re.DOTALL)[1]
)
recipe = runpy.run_path("recipe.py")
frames = {"csv": recipe["from_csv"], "parquet": recipe["from_parquet"]}
table = pyarrow.parquet.read_table("rows.parquet")
assert [len(frame) for frame in frames.values()] == [len(rows)] * 2
assert [list(frame) for frame in frames.values()] == [table.column_names] * 2

unchecked = set(table.column_names)
for path in {path for row in rows for path in row}:
    quoted = ".".join(json.dumps(key) if "." in key else key for key in path)
    name = quoted if quoted in table.column_names else ".".join(path)
    unchecked.remove(name)
    values = [row.get(path) for row in rows]
    is_mixed = table[name].type == "string" and any(not isinstance(v, str | None) for v in values)
    assert table[name].is_null().to_pylist() == [value is None for value in values], name
    for kind, frame in frames.items():
        for read, value in zip(frame[name], values, strict=True):
            expected = None if kind == "csv" and value == "" else value
            assert agree(read, expected, is_mixed), (kind, name, read, value)
assert all(frame[name].isna().all() for frame in frames.values() for name in unchecked)
print(json.dumps({field.name: str(field.type) for field in table.schema}))
