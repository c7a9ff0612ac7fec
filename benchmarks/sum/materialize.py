"""The dataset: doubles of both signs and many magnitudes, so that rounding shows."""

import hashlib
import random
from array import array
from pathlib import Path

from wire import Object, serve, write_envelope


def materialize(request: Object) -> Object:
    rng = random.Random(request["dataset_seed"])
    count = request["dataset_parameters"]["count"]
    values = (rng.uniform(-1, 1) * 10 ** rng.uniform(0, 6) for _ in range(count))
    data = array("d", values).tobytes()

    output = Path(request["output_dir"])
    (output / "values.f64").write_bytes(data)
    entry = {
        "path": "values.f64",
        "sha256": hashlib.sha256(data).hexdigest(),
        "size_bytes": len(data),
        "media_type": "application/octet-stream",
    }
    write_envelope(output / "dataset-manifest.json", complete=True, files=[entry])
    return {"dataset": {"manifest": "dataset-manifest.json"}}


serve(materialize=materialize)
