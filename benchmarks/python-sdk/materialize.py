"""Takes one line's points from the reference data, and shuffles them."""

import random
from pathlib import Path
from typing import Any

from metewand import (
    file_entry,
    read_json,
    serve_dataset_materializer,
    write_dataset_manifest,
    write_json,
)


def materialize(source: Path, parameters: dict[str, Any], seed: int, output: Path) -> str:
    line = read_json(source / "data/lines.json")[parameters["line"]]
    points = [[x, y] for x, y in zip(line["x"], line["y"], strict=True)]
    random.Random(seed).shuffle(points)
    write_json(output / "points.json", points)
    write_json(output / "reference.json", {"slope": line["slope"]})
    names = ["points.json", "reference.json"]
    files = [file_entry(output, name, "application/json") for name in names]
    return write_dataset_manifest(output, files)


serve_dataset_materializer(materialize)
