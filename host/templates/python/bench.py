"""The area under a sampled curve. Each function gets the arguments that it names."""

import math
import random
from typing import Any


def make_data(n: int, seed: int) -> dict[str, Any]:
    frequency = random.Random(seed).uniform(2, 3)
    heights = [math.cos(frequency * i / (n - 1)) for i in range(n)]
    return {"heights": heights, "truth": math.sin(frequency) / frequency}


def rectangles(heights: list[float]) -> dict[str, float]:
    return {"area": sum(heights[1:]) / (len(heights) - 1)}


def trapezoids(heights: list[float]) -> dict[str, float]:
    return {"area": (sum(heights) - (heights[0] + heights[-1]) / 2) / (len(heights) - 1)}


def simpson(heights: list[float], stride: int) -> dict[str, float]:
    used = heights[::stride]
    total = used[0] + 4 * sum(used[1::2]) + 2 * sum(used[2:-1:2]) + used[-1]
    return {"area": total / (3 * (len(used) - 1))}


def evaluate(area: float, truth: float) -> dict[str, float]:
    return {"error": abs(area - truth)}
