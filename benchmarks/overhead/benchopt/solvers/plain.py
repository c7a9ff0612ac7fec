import os

from benchopt import BaseSolver


class Solver(BaseSolver):  # type: ignore[misc]
    name = "plain"
    parameters = {"variant": list(range(int(os.environ.get("VARIANTS", "1"))))}  # noqa: RUF012

    def set_objective(self, values: list[int]) -> None:
        self.values = values

    def run(self, _: object) -> None:
        self.answer = sum(self.values)

    def get_result(self) -> dict[str, int]:
        return {"answer": self.answer}
