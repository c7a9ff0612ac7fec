"""The implementation: always goes to the nearest city, then perhaps untangles by 2-opt."""

from itertools import combinations
from math import dist
from pathlib import Path
from typing import Any

from metewand import Implementation, read_json, serve_implementation, write_result


def untangle(tour: list[int], distance: list[list[float]]) -> None:
    improved = True
    while improved:
        improved = False
        for i, j in combinations(range(len(tour)), 2):
            a, b, c, d = tour[i - 1], tour[i], tour[j - 1], tour[j]
            if distance[a][c] + distance[b][d] < distance[a][b] + distance[c][d] - 1e-12:
                tour[i:j] = reversed(tour[i:j])
                improved = True


class Greedy(Implementation):
    def prepare(
        self,
        dataset_instance: Path,
        problem_contract: str,
        problem_parameters: dict[str, Any],
        implementation_parameters: dict[str, Any],
        seed: int,
    ) -> None:
        self.cities = read_json(dataset_instance / "cities.json")
        self.untangles = implementation_parameters["untangle"]

    def execute(self, budget: None, observation_control: object) -> None:
        distance = [[dist(a, b) for b in self.cities] for a in self.cities]
        self.tour, left = [0], set(range(1, len(distance)))
        while left:
            self.tour.append(min(left, key=distance[self.tour[-1]].__getitem__))
            left.remove(self.tour[-1])
        if self.untangles:
            untangle(self.tour, distance)

    def write_result(self, directory: Path) -> str:
        return write_result(directory, {"tour": self.tour})

    def reset(self) -> None:
        vars(self).clear()


serve_implementation(Greedy())
