"""Holds R's readers against the Python SDK and NumPy on mutated files: `SECONDS_EACH [SEED]`."""

import collections
import io
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import metewand
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
JSON_WORDS = (
    r'" \ \\ \u0000 \ud83d \ude00 \udbff\udfff \u00e9 \uffff \/ é 😀 [ ] { } , : "": "a":1, null '
    r"true - . 0 e E+ e-320 e308 9007199254740991 0.1234567890123456789 /**/ %n %s"
)
NPY_WORDS = "' \" , ( ) - # 0 1 2 3 4 8 16 4294967296 L < > | = b i u f c U S True False"
TYPES = "b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 f16 c8 c16 c32 U1 U3 S1 S3"
EDGES = [0, 1, -1, 65, 0xD800, 0x10FFFF, 2**31, -(2**31), 2**32, 2**53 - 1, 2**53, -(2**63)]


def mutated(data, words):
    data = bytearray(data)
    for _ in range(random.choice([0, 1, 1, 1, 2, 4])):
        at, start = (random.randint(0, len(data)) for _ in range(2))
        pieces = [b"", random.randbytes(1), data[start : start + 12]]
        piece = random.choice(pieces + [random.choice(words.split()).encode()] * 3)
        data[at : at + random.choice([0, 1, len(piece)])] = piece
    return bytes(data)


def any_array():
    kind = np.dtype(random.choice("<>") + random.choice(TYPES.split()))
    shape = random.choices([0, 1, 1, 2, 2, 3], k=random.randint(0, 3))
    values = np.array(random.choices(EDGES[: random.randint(2, 12)], k=int(np.prod(shape))))
    file = io.BytesIO()
    array = values.astype(kind).reshape(shape, order=random.choice("CF"))
    np.lib.format.write_array(file, array, (random.randint(1, 3), 0))
    head, _, body = file.getvalue().partition(b"}")
    padding, _, body = body.partition(b"\n")
    if random.random() < 0.5:
        return head + b"}" + padding + b"\n" + mutated(body, "\0 \0\0\0\0 é")
    return mutated(head + b"}", NPY_WORDS).ljust(len(head + padding) + 1) + b"\n" + body


def json_agrees(path, answer):
    try:
        return answer == ["read", metewand.canonical_bytes(metewand.read_json(path)).hex()]
    except metewand.JsonError:
        return answer == ["refused"]


def array_agrees(path, answer):
    if answer[0] != "read":
        return answer == ["refused"]
    try:
        array = np.load(path)
    except Exception:
        return False
    if answer[1] != ",".join(map(str, array.shape or [1])):
        return False
    elements, read = array.ravel("F"), bytes.fromhex(answer[2])
    if array.dtype.kind in "SU":
        texts = [x.decode("latin-1") if isinstance(x, bytes) else x for x in elements.tolist()]
        return read.decode().split("\0")[:-1] == texts
    parts, read = np.concatenate([elements.real, elements.imag]), np.frombuffer(read)
    if array.dtype.kind in "iu":
        return parts.tolist() == read.tolist()
    return np.array_equal(parts.astype(float), read, equal_nan=True)


def fuzz(reader, folder, seconds):
    vectors = json.loads((ROOT / "fixtures/vectors/canonical-json.json").read_bytes())
    texts = [case["input"].encode() for case in vectors["cases"]] + [b"[" * 100 + b"]" * 100]
    counts, spent = collections.Counter(), {"json": 0.0, "npy": 0.0}
    while spent[kind := min(spent, key=spent.get)] < seconds:
        start, path = time.monotonic(), folder / f"a.{kind}"
        data = any_array() if kind == "npy" else mutated(random.choice(texts), JSON_WORDS)
        path.write_bytes(data)
        print(path, file=reader.stdin, flush=True)
        answer = reader.stdout.readline().rstrip("\n").split(" ")
        assert answer != [""], f"R ended on {data}"
        if not (array_agrees if kind == "npy" else json_agrees)(path, answer):
            print(kind, " ".join(answer), data, sep="\t", flush=True)
            answer = ["wrong"]
        elif kind == "json" and answer[0] == "read" and len(data) < 400:
            # What was read is mutated further, in place of an earlier such text.
            at = len(vectors["cases"]) + random.randint(1, 2000)
            texts[at : at + 1] = [data]
        counts[kind, answer[0]] += 1
        spent[kind] += time.monotonic() - start
    return counts


def main(seconds, seed="0"):
    random.seed(seed)
    warnings.simplefilter("ignore")
    command = ["Rscript", "--vanilla", Path(__file__).with_suffix(".R")]
    variables = os.environ | {"METEWAND_R_SDK": str(ROOT / "sdk/r"), "R_MAX_VSIZE": "500M"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "errors": "replace"}
    reader = subprocess.Popen(command, env=variables, **pipes)
    with reader, tempfile.TemporaryDirectory() as folder:
        counts = fuzz(reader, Path(folder), float(seconds))
    print(sorted(counts.items()))
    return any(outcome == "wrong" for _, outcome in counts)


sys.exit(main(*sys.argv[1:]))
