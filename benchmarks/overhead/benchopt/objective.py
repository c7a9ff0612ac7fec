from benchopt import BaseObjective


class Objective(BaseObjective):  # type: ignore[misc]
    name = "sum"
    sampling_strategy = "run_once"

    def set_data(self, values: list[int]) -> None:
        self.values = values

    def get_objective(self) -> dict[str, list[int]]:
        return {"values": self.values}

    def evaluate_result(self, answer: int) -> dict[str, int]:
        return {"value": abs(answer - sum(self.values))}

    def get_one_result(self) -> dict[str, int]:
        return {"answer": 0}
