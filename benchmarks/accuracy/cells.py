"""The cases. Each makes one run in an empty folder, and says whether its verdict was right."""

import json
import statistics
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import subjects
import tools
from tools import Metewand


@dataclass
class Outcome:
    is_right: bool
    seconds: float
    # What it found, for the record of every run.
    detail: str = ""


@dataclass
class Cell:
    name: str
    case: str
    # The share of runs that must be right.
    target: float
    run: Callable[[Metewand, Path], Outcome]
    peer: tuple[str, Callable[[Path], Outcome]] | None = None
    # The most that our median time may be, as a part of the peer's.
    share_of_time: float = 1.0


def awk(steps: int) -> list[str]:
    return ["awk", f"BEGIN {{ for (i = 0; i < {steps}; i++) s += i }}"]


@cache
def steps_for(seconds: float, form: str = "function") -> int:
    """The steps that take so long on this machine."""
    if form == "program":
        took = [tools.timed(awk(2_000_000), tools.HERE)[0] for _ in range(9)]
    else:
        took = timeit.repeat(partial(subjects.count, 2_000_000), number=1, repeat=9)
    return round(2_000_000 * seconds / statistics.median(took))


def function(steps: int, name: str = "count") -> str:
    return f"function = 'subjects.py:{name}', parameters.steps = {steps}"


def program(steps: int) -> str:
    return f"program = {json.dumps(awk(steps))}"


def identical(form: str, rivals: int, repetitions: int | None, loops: int) -> Cell:
    def run(metewand: Metewand, folder: Path) -> Outcome:
        keys = {
            "function": function(steps_for(0.001)),
            "program": program(steps_for(0.002, "program")),
            "set-order": "function = 'subjects.py:scan'",
        }[form]
        with tools.busy_loops(loops):
            found = metewand.run(folder, {f"copy{n}": keys for n in range(rivals)}, repetitions)
        passed, verdicts = metewand.compare(folder, "--baseline", "copy0")
        detail = f"winner {found.winner}, compare {'/'.join(sorted(set(verdicts)))}"
        return Outcome(found.winner is None and passed, found.seconds, detail)

    words = [form, str(rivals), str(repetitions or "auto"), "busy" if loops else "idle"]
    return Cell("-".join(["same", *words]), "Identical code", 34 / 40, run)


def winner(
    make: Callable[[float], str], factor: float, repetitions: int | None
) -> Callable[[Metewand, Path], Outcome]:
    """`make` gives an implementation that does so many times the work."""

    def run(metewand: Metewand, folder: Path) -> Outcome:
        found = metewand.run(folder, {"quick": make(1), "slow": make(factor)}, repetitions)
        is_right = found.winner is not None and found.winner.startswith("quick")
        return Outcome(is_right, found.seconds, f"ratio {found.ratio('slow', 'quick'):.3f}")

    return run


def millisecond(factor: float, name: str = "count") -> str:
    return function(round(steps_for(0.001) * factor), name)


def program_steps(factor: float) -> int:
    return round(steps_for(0.02, "program") * factor)


def by_pyperf(folder: Path) -> Outcome:
    steps = {"quick": steps_for(0.001), "slow": round(steps_for(0.001) * 1.05)}
    seconds, found = tools.pyperf(folder, {name: f"count({n})" for name, n in steps.items()})
    return Outcome(found == "quick", seconds, f"winner {found}")


def by_hyperfine(folder: Path) -> Outcome:
    commands = {"quick": awk(program_steps(1)), "slow": awk(program_steps(1.05))}
    seconds, found = tools.hyperfine(folder, commands)
    return Outcome(found == "quick", seconds, f"winner {found}")


def ci_recipe(metewand: Metewand, folder: Path) -> Outcome:
    """The manifest is the one in the manual."""
    manual = (tools.ROOT / "docs/compare.md").read_text()
    source = (tools.HERE / "subjects.py").read_text()
    for checkout, factor in [("base", 1), ("new", 1.08)]:
        (folder / checkout).mkdir()
        (folder / checkout / "bench.py").write_text(source.replace('"error"', '"loss"'))
        solve = f"def solve():\n    return count({round(steps_for(0.01) * factor)})\n"
        (folder / checkout / "solver.py").write_text(f"{source}\n{solve}")
    found = metewand.run_manifest(folder, manual.split("```toml")[1].split("```")[0])
    _, verdicts = metewand.compare(folder, "--baseline", "base")
    detail = f"{verdicts[0]}, ratio {found.ratio('new', 'base'):.3f}"
    return Outcome(verdicts == ["slower"], found.seconds, detail)


def short_functions(metewand: Metewand, folder: Path) -> Outcome:
    """From about 2 µs to 200 µs. `timeit` takes turns among them, for the median of each."""
    sizes = {f"steps{steps}": steps for steps in (400, 1000, 2500, 25_000)}
    found = metewand.run(folder, {name: function(n, "add_up") for name, n in sizes.items()}, None)
    timers = {n: timeit.Timer(f"add_up({n})", globals=vars(subjects)) for n in sizes.values()}
    rounds = [
        [timer.timeit(250_000 // n) / (250_000 // n) for n, timer in timers.items()]
        for _ in range(60)
    ]
    truths = [statistics.median(times) for times in zip(*rounds, strict=True)]
    errors = [
        found.ratio(name, "steps400") / (truth / truths[0]) - 1
        for name, truth in zip(sizes, truths, strict=True)
    ]
    worst = max(errors, key=abs)
    detail = f"shortest {truths[0] * 1e6:.1f} µs, worst ratio off by {worst:+.1%}"
    return Outcome(abs(worst) <= 0.1, found.seconds, detail)


def slow_solver(metewand: Metewand, folder: Path) -> Outcome:
    """Held against five times the median call, since the machine's speed wanders."""
    found = metewand.run(folder, {"slow": function(steps_for(2))}, 5)
    share = found.seconds / (5e-9 * found.implementations["slow"]["time_ns"]["median"])
    return Outcome(share <= 1.3, found.seconds, f"{share:.2f} times the five calls")


def many_attempts(metewand: Metewand, folder: Path) -> Outcome:
    source = tools.HERE.parent / "overhead/functions/bench.py"
    (folder / "bench.py").write_text(source.read_text())
    manifest = """name = 'sum'
        datasets.three.function = 'bench.py:make_data'
        problems.sum = { evaluator.function = 'bench.py:evaluate', metric = 'error' }
        implementations.plain = { function = 'bench.py:solve', parameters.variant = 0 }
        run.repetitions = 5000"""
    found = metewand.run_manifest(folder, manifest)
    return Outcome(found.implementations["plain"]["solved"] == 5000, found.seconds)


CELLS = [
    identical("function", 2, None, loops=0),
    identical("function", 2, 5, loops=2),
    identical("function", 2, 30, loops=0),
    identical("function", 2, 100, loops=2),
    identical("function", 20, 5, loops=0),
    identical("set-order", 2, None, loops=0),
    identical("set-order", 2, 100, loops=0),
    identical("program", 2, None, loops=2),
    identical("program", 2, 5, loops=0),
    identical("program", 2, 100, loops=0),
    identical("program", 20, None, loops=0),
    identical("program", 20, 30, loops=2),
    Cell(
        "five-percent-function",
        "5% apart, a 1 ms function",
        0.9,
        winner(millisecond, 1.05, None),
        ("pyperf", by_pyperf),
        1 / 2,
    ),
    Cell(
        "five-percent-program",
        "5% apart, a 20 ms program",
        0.9,
        winner(lambda factor: program(program_steps(factor)), 1.05, None),
        ("hyperfine", by_hyperfine),
        1 / 2,
    ),
    Cell("twofold", "Twofold, 5 repetitions", 0.95, winner(millisecond, 2, 5)),
    Cell(
        "twofold-lazy-import",
        "The same, with a lazy import",
        0.95,
        winner(partial(millisecond, name="count_after_import"), 2, 5),
    ),
    Cell("ci-recipe", "An 8% slowdown, by the CI recipe", 0.9, ci_recipe),
    Cell("short-functions", "Ratios within 10% of `timeit`'s", 1, short_functions),
    Cell("slow-solver", "Five calls of 2 s, in 1.3 times their time", 1, slow_solver),
    Cell(
        "5000-attempts",
        "5,000 attempts of a trivial function",
        1,
        many_attempts,
        ("benchopt", lambda folder: Outcome(True, tools.benchopt(folder, 5000))),
        1 / 10,
    ),
]
