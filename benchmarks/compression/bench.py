"""Two files to compress, and an evaluator that accepts only an archive that restores its file."""

import random
import subprocess
import sysconfig
from pathlib import Path

import metewand

# An archive's first bytes tell its format.
DECOMPRESSORS = {b"\x1f\x8b": "gzip", b"\xfd7zXZ\x00": "xz", b"\x28\xb5\x2f\xfd": "zstd"}


def source_code(size: int) -> dict[str, bytes]:
    """The top-level modules of Python's standard library: at most about 4 MB."""
    modules = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    return {"original": b"".join(module.read_bytes() for module in modules)[:size]}


def measurements(size: int, seed: int) -> dict[str, bytes]:
    """A table of sensor readings."""
    rng = random.Random(seed)
    table, clock = bytearray(), 0
    while len(table) < size:
        clock += rng.randrange(1000)
        table += f"{clock},sensor-{rng.randrange(16)},{rng.gauss(20, 3):.2f}\n".encode()
    return {"original": bytes(table[:size])}


def evaluate(original: bytes, stdout: Path) -> dict[str, float]:
    archive = stdout.read_bytes()
    tool = next((tool for magic, tool in DECOMPRESSORS.items() if archive.startswith(magic)), None)
    if tool is None:
        raise metewand.Invalid("the output is in no format that DECOMPRESSORS lists")
    restored = subprocess.run([tool, "-dc"], input=archive, capture_output=True, check=False)
    if restored.returncode != 0:
        raise metewand.Invalid(restored.stderr.decode(errors="replace").strip())
    if restored.stdout != original:
        raise metewand.Invalid("the archive does not restore the original")
    return {"compression_ratio": len(original) / len(archive), "bytes": len(archive)}
