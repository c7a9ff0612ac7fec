"""Sums three numbers, as the benchopt benchmark beside this one does."""


def make_data() -> dict[str, list[int]]:
    return {"values": [1, 2, 3]}


def solve(values: list[int], variant: int) -> dict[str, int]:
    return {"answer": sum(values)}


def evaluate(values: list[int], answer: int) -> dict[str, int]:
    return {"error": abs(answer - sum(values))}
