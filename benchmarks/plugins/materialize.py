"""The dataset: cities in the unit square."""

import random
from pathlib import Path
from typing import Any

from metewand import file_entry, serve_dataset_materializer, write_dataset_manifest, write_json


def materialize(source_dir: Path, parameters: dict[str, Any], seed: int, output_dir: Path) -> str:
    rng = random.Random(seed)
    cities = [[rng.random(), rng.random()] for _ in range(parameters["count"])]
    write_json(output_dir / "cities.json", cities)
    files = [file_entry(output_dir, "cities.json", "application/json")]
    return write_dataset_manifest(output_dir, files)


serve_dataset_materializer(materialize)
