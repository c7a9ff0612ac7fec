"""Prints both tools' medians at the target. Arguments: Metewand's rows, then benchopt's files."""

import sys

import pandas as pd

ours = pd.read_json(sys.argv[1], lines=True, precise_float=True)
ours = pd.DataFrame(
    {
        "data": ours.dataset,
        "strength": ours.problem_parameters.str["strength"],
        "solver": ours.implementation,
        "ms": ours.time_ns / 1e6,
        "objective": ours.metrics.str["objective"].astype(float),
    }
)[ours.verdict == "reached"]

theirs = pd.concat(map(pd.read_parquet, sys.argv[2:]), ignore_index=True)
theirs = pd.DataFrame(
    {
        "data": theirs.p_dataset_kind,
        "strength": theirs.p_obj_strength,
        "solver": theirs.p_solver_library.fillna("fista"),
        "ms": theirs.time * 1e3,
        "objective": theirs.objective_value,
    }
)[theirs.objective_relative_gap <= 1e-6]

ours, theirs = (rows.groupby(["data", "strength", "solver"]).median() for rows in (ours, theirs))
table = ours.join(theirs.ms.rename("benchopt_ms"), how="inner")
table["relative_difference"] = abs(ours.objective / theirs.objective - 1)
print(table.sort_values(["data", "strength", "ms"]).to_string())
