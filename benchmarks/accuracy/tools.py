"""Runs Metewand and its peers, each as its users would."""

import json
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent


@dataclass
class Run:
    """What a run of Metewand concluded about its first dataset and problem."""

    seconds: float
    winner: str | None
    implementations: dict[str, Any]

    def ratio(self, name: str, base: str) -> float:
        return float(self.implementations[name]["ratio"] / self.implementations[base]["ratio"])


def timed(command: Sequence[str | Path], folder: Path) -> tuple[float, str]:
    """The seconds that a command takes, and what it prints. It must succeed."""
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{command} exited with {done.returncode}\n{done.stderr}")
    return time.perf_counter() - start, done.stdout


class Metewand:
    def __init__(self, executable: Path | None) -> None:
        if executable is None:
            timed(["cargo", "build", "--release", "--package", "metewand-cli"], ROOT)
        self.executable = (executable or ROOT / "target/release/metewand").resolve()

    def run(self, folder: Path, implementations: dict[str, str], repetitions: int | None) -> Run:
        """Each implementation is the inside of an inline table."""
        shutil.copy(HERE / "subjects.py", folder)
        lines = [
            "name = 'accuracy'",
            "datasets.words.function = 'subjects.py:make_data'",
            "problems.time.evaluator.function = 'subjects.py:evaluate'",
            *(f"implementations.{name} = {{ {keys} }}" for name, keys in implementations.items()),
            f"run.repetitions = {repetitions}" if repetitions else "",
        ]
        return self.run_manifest(folder, "\n".join(lines))

    def run_manifest(self, folder: Path, manifest: str) -> Run:
        (folder / "metewand.toml").write_text(manifest)
        seconds, printed = timed([self.executable, "run", "--output", "json"], folder)
        group = json.loads(printed)["summary"][0]
        by_name = {each["implementation"]: each for each in group["implementations"]}
        return Run(seconds, group["conclusion"]["winner"], by_name)

    def compare(self, folder: Path, *arguments: str) -> tuple[bool, list[str]]:
        """Whether it passed, and each verdict."""
        command = [str(self.executable), "compare", "--output", "json", *arguments]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        found = json.loads(done.stdout)
        return found["passed"], [each["verdict"] for each in found["configurations"]]


def hyperfine(folder: Path, commands: dict[str, list[str]]) -> tuple[float, str | None]:
    """Its seconds, and the command that its summary names as the faster."""
    words = map(shlex.join, commands.values())
    seconds, _ = timed(["hyperfine", "--export-json", "hyperfine.json", *words], folder)
    means = [
        each["mean"] for each in json.loads((folder / "hyperfine.json").read_text())["results"]
    ]
    return seconds, list(commands)[means.index(min(means))]


def pyperf(folder: Path, statements: dict[str, str]) -> tuple[float, str | None]:
    """Its seconds for two statements, and the faster, if it calls the difference significant."""
    shutil.copy(HERE / "subjects.py", folder)
    tool, seconds = [sys.executable, "-m", "pyperf"], 0.0
    setup = "import sys; sys.path.insert(0, '.'); from subjects import count"
    for name, statement in statements.items():
        command = [*tool, "timeit", "--name", "count", "-s", setup, "-o", f"{name}.json", statement]
        seconds += timed(command, folder)[0]
    base, other = statements
    comparing, printed = timed([*tool, "compare_to", f"{base}.json", f"{other}.json"], folder)
    winner = base if "slower" in printed else other if "faster" in printed else None
    return seconds + comparing, winner


def benchopt(folder: Path, repetitions: int) -> float:
    shutil.copytree(HERE.parent / "overhead/benchopt", folder / "benchopt")
    command = ["benchopt", "run", ".", "--no-plot", "--n-repetitions", str(repetitions)]
    return timed(command, folder / "benchopt")[0]


@contextmanager
def busy_loops(count: int) -> Iterator[None]:
    loops = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(count)]
    try:
        yield
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()
