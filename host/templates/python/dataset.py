"""Makes a dataset from its parameters and a seed."""

import random
from pathlib import Path
from typing import Any

from metewand import file_entry, serve_dataset_materializer, write_dataset_manifest, write_json


def materialize(source_dir: Path, parameters: dict[str, Any], seed: int, output_dir: Path) -> str:
    generator = random.Random(seed)
    values = [generator.randrange(100) for _ in range(parameters["count"])]
    write_json(output_dir / "data.json", {"values": values})
    files = [file_entry(output_dir, "data.json", "application/json")]
    return write_dataset_manifest(output_dir, files)


serve_dataset_materializer(materialize)
