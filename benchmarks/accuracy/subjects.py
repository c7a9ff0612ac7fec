"""The functions that are measured. Their true ratios follow from the work that they do."""

import importlib


def make_data() -> dict[str, list[str]]:
    return {"words": [f"w{number}" for number in range(40)]}


def evaluate() -> dict[str, int]:
    return {"error": 0}


def count(steps: int) -> dict[str, int]:
    """Takes about 1 ms for 50,000 steps."""
    total = 0
    for step in range(steps):
        total ^= step & 127
    return {"total": total}


def count_after_import(steps: int) -> dict[str, int]:
    importlib.import_module("asyncio")
    return count(steps)


def scan(words: list[str]) -> dict[str, int]:
    """Its work depends on the order of a set, and so on the hash seed of its process."""
    for word in set(words):
        count(5000)
        if word == "w7":
            break
    return {}


def add_up(steps: int) -> dict[str, int]:
    return {"total": sum(range(steps))}
