"""Prints the performance profile of exported rows, as Dolan and Moré define it.

Usage: profile_by_scipy.py ROWS.jsonl
"""

import json
import sys
from pathlib import Path

import numpy as np
from scipy.stats import ecdf

rows = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]
for row in rows:
    row["dataset"] += json.dumps(row["dataset_parameters"])
AXES = ["implementation", "dataset", "seed_index", "repetition"]
labels = {axis: sorted({row[axis] for row in rows}) for axis in AXES}

# The time of each attempt to its first point within the target, in later calls if it has any.
times = np.full([len(labels[axis]) for axis in AXES], np.inf)
for row in rows:
    if row["status"] == "ok" and row["metrics"][row["metric"]] <= row["target"]:
        at = tuple(labels[axis].index(row[axis]) for axis in AXES)
        times[at] = min(times[at], row["later_time_ns"] or row["time_ns"])

solved = np.isfinite(times).all(axis=(2, 3))
costs = np.where(solved, np.median(np.median(times, axis=3), axis=2), np.inf)
# The paper gives an unsolved problem a ratio beyond any that is plotted.
BEYOND = 1e300
ratios = np.divide(costs, costs.min(axis=0), out=np.full(costs.shape, BEYOND), where=solved)

profile = {}
for name, own in zip(labels["implementation"], ratios, strict=True):
    shares = ecdf(own).cdf
    steps = np.column_stack([shares.quantiles, shares.probabilities])
    profile[name] = steps[shares.quantiles < BEYOND].tolist()
print(json.dumps(profile))
