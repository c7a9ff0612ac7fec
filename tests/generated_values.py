"""A benchmark that sends seeded random values from its dataset through its result."""

import math
import random
import struct

FIELDS = 60
FLOATS = [0.0, -0.0, 1.0, 1e16, 5e-324, 2.0**53, math.inf, -math.inf, math.nan]
TEXTS = ["", "$type", "file", "items", "NaN", "1", "\0", "\udcff", "é\n", "😀", '"\\']


def scalar(rng):
    return rng.choice(
        [
            None,
            rng.random() < 0.5,
            rng.choice([-1, 1]) * 2 ** rng.choice([0, 31, 53, 64, 1100]) + rng.randint(-1, 1),
            rng.choice(FLOATS),
            struct.unpack("d", rng.randbytes(8))[0],
            complex(rng.choice(FLOATS), rng.choice(FLOATS)),
            rng.choice(TEXTS),
            rng.randbytes(rng.randrange(3)),
        ]
    )


def hashable(rng, depth):
    if not depth or rng.random() < 0.7:
        return scalar(rng)
    return rng.choice([tuple, frozenset])(hashable(rng, depth - 1) for _ in range(rng.randrange(3)))


def value(rng, depth):
    size = range(rng.randrange(4))
    match rng.randrange(8) if depth else None:
        case 0:
            return rng.choice([list, tuple])(value(rng, depth - 1) for _ in size)
        case 1:
            return [rng.choice([rng.random(), 2.0, -0.0]) for _ in size]
        case 2:
            return [(rng.randrange(9), value(rng, depth - 1)) for _ in size]
        case 3:
            return {rng.choice(TEXTS): value(rng, depth - 1) for _ in size}
        case 4:
            return {hashable(rng, depth): value(rng, depth - 1) for _ in size}
        case 5:
            return {hashable(rng, depth) for _ in size}
    return scalar(rng)


def generated(seed):
    rng = random.Random(seed)
    return {f"f{index}": value(rng, 4) for index in range(FIELDS)}


def show(item):
    """Tells any two values apart, but for the order of a set."""
    if isinstance(item, set | frozenset):
        return f"{type(item).__name__}{sorted(map(show, item))}"
    if isinstance(item, list | tuple | dict):
        members = item.items() if isinstance(item, dict) else item
        return f"{type(item).__name__}[{', '.join(map(show, members))}]"
    return ascii(item)


def make(seed):
    return {"origin": seed, "nested": generated(seed), **generated(seed)}


def echo(nested, **fields):
    return {"nested_back": nested} | {f"{name}_back": item for name, item in fields.items()}


def compare(origin, **got):
    sent = generated(origin)
    for suffix in ("", "_back"):
        got |= {f"{name}{suffix}_nested": item for name, item in got.pop(f"nested{suffix}").items()}
    changed = [name for name, item in got.items() if show(item) != show(sent[name.split("_")[0]])]
    return {"compared": len(got), "changed": changed}


def naming(function, names):
    """`function` with these arguments, since a function gets only the fields that it names."""
    passed = ", ".join(f"{name}={name}" for name in names)
    return eval(f"lambda {', '.join(names)}: function({passed})", {"function": function})


NAMES = ["nested", *generated(0)]
solve = naming(echo, NAMES)
judge = naming(compare, ["origin", *NAMES, *(f"{name}_back" for name in NAMES)])
