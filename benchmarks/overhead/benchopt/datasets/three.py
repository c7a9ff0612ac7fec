from benchopt import BaseDataset


class Dataset(BaseDataset):  # type: ignore[misc]
    name = "three"

    def get_data(self) -> dict[str, list[int]]:
        return {"values": [1, 2, 3]}
