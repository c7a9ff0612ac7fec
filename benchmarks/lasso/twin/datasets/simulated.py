import hashlib
from typing import Any

import data
from benchopt import BaseDataset

# The first seed that Metewand derives for a dataset.
SEED = int.from_bytes(hashlib.sha256(b"mw1-seed:dataset:0").digest()[:4]) % 2**31


class Dataset(BaseDataset):  # type: ignore[misc]
    name = "simulated"
    parameters = {"kind": ["dense", "sparse"]}  # noqa: RUF012

    def get_data(self) -> Any:
        if self.kind == "dense":
            return data.dense(500, 2000, SEED)
        return data.sparse(2000, 10_000, 0.005, SEED)
