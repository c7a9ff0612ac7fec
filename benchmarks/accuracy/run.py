"""Counts how often Metewand's verdicts are right, on real runs, and times them beside its peers."""

import argparse
import fnmatch
import statistics
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from cells import CELLS, Cell, Outcome
from tools import Metewand

# The share of all runs of identical code that may have a winner or a regression.
MOST_FALSE_VERDICTS = 0.05


def attempt(label: str, run: Callable[[Path], Outcome]) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        outcome = run(Path(folder))
    word = "right" if outcome.is_right else "WRONG"
    print(f"{label}: {word}, {outcome.seconds:.2f} s; {outcome.detail}", file=sys.stderr)
    return outcome


def measure(
    cell: Cell, metewand: Metewand, runs: int, peer_runs: int
) -> tuple[list[Outcome], list[Outcome]]:
    """The peer's runs are spread among ours, since the machine's speed wanders."""
    ours: list[Outcome] = []
    theirs: list[Outcome] = []
    while len(ours) < runs:
        ours.append(attempt(f"{cell.name} {len(ours) + 1}", partial(cell.run, metewand)))
        if cell.peer and len(theirs) < len(ours) * peer_runs / runs:
            theirs.append(attempt(f"{cell.name} {cell.peer[0]}", cell.peer[1]))
    return ours, theirs


def right(outcomes: list[Outcome]) -> int:
    return sum(outcome.is_right for outcome in outcomes)


def seconds(outcomes: list[Outcome]) -> float:
    return statistics.median(outcome.seconds for outcome in outcomes)


def row(cell: Cell, ours: list[Outcome], theirs: list[Outcome]) -> tuple[str, bool]:
    """Its line of the table, and whether its targets are met."""
    is_met, peer = right(ours) >= cell.target * len(ours), ""
    if cell.peer and theirs:
        share = seconds(ours) / seconds(theirs)
        is_met &= share <= cell.share_of_time
        found = f"{right(theirs)} of {len(theirs)}, {seconds(theirs):.1f} s"
        peer = f"{cell.peer[0]}: {found}, {1 / share:.1f} times ours"
    cells = [f"`{cell.name}`", cell.case, f"{right(ours)} of {len(ours)}", f"{seconds(ours):.1f} s"]
    return f"| {' | '.join(cells)} | {peer} | {'met' if is_met else 'missed'} |", is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["*"], help="globs of cells (default: all)")
    parser.add_argument("--runs", type=int, default=40, help="for each cell (default: 40)")
    parser.add_argument("--peer-runs", type=int, help="of each peer (default: as many)")
    parser.add_argument("--metewand", type=Path, help="the executable (default: build it)")
    options = parser.parse_args()
    cells = [it for it in CELLS if any(fnmatch.fnmatch(it.name, name) for name in options.names)]
    if not cells:
        parser.error(f"the cells are {', '.join(cell.name for cell in CELLS)}")
    peer_runs = options.runs if options.peer_runs is None else options.peer_runs
    metewand, all_met = Metewand(options.metewand), True
    identical: list[Outcome] = []
    print("| Cell | Case | Right | Median time | Peer | Target |\n|---|---|---|---|---|---|")
    for cell in cells:
        ours, theirs = measure(cell, metewand, options.runs, peer_runs)
        line, is_met = row(cell, ours, theirs)
        print(line, flush=True)
        all_met &= is_met
        identical += ours if cell.name.startswith("same-") else []
    if identical:
        false = len(identical) - right(identical)
        print(f"\nIdentical code had a winner or a regression in {false} of {len(identical)} runs.")
        all_met &= false <= MOST_FALSE_VERDICTS * len(identical)
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
