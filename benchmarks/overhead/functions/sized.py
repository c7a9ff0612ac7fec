"""Work of any size, for the comparisons of growth."""

from collections.abc import Iterator


def make(variant: int = 0) -> dict[str, int]:
    return {"given": variant}


def large(size: int, seed: int) -> dict[str, bytes]:
    return {"blob": seed.to_bytes(4) * (size // 4)}


def endless() -> Iterator[dict[str, int]]:
    step = 0
    while True:
        step += 1
        yield {"step": step}


def evaluate(step: int = 0) -> dict[str, int]:
    return {"step": step}
