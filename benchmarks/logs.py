"""A large simulated log, from its file to a table of features, beside pandas. Each runs in a process of its own."""

import os
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.pandas_features import pandas_features
from benchmarks.timing import measure

START, DAYS, KINDS = "2025-09-01", 56, 13


def write_log(path: Path, students: int) -> None:
    import duckdb

    from retention.demo.behaviour import simulate_activity
    from retention.demo.college import simulate_people

    events = simulate_activity(simulate_people(students).assign(Cohort="Fall 2025"), 340, DAYS, KINDS)
    duckdb.from_df(events).query("log", f"COPY (SELECT * FROM log ORDER BY Time) TO '{path}'")


def work(tool: str, path: Path) -> None:
    import retention

    make, start = retention.features, time.perf_counter()
    if tool == "Retention":
        table = make(retention.log(path, "Student ID", time="Time", type="Type"), start=START, days=DAYS).set_index(
            "Student ID"
        )
    else:
        words = dict.fromkeys(["Student ID", "Type"], "category")
        csv = path.suffix == ".csv"
        events = pd.read_csv(path, engine="pyarrow", dtype=words) if csv else pd.read_parquet(path)
        table = pandas_features(events, START, DAYS)
    print(
        time.perf_counter() - start, *table.shape, sum(np.nansum(np.abs(table[name].to_numpy(float))) for name in table)
    )


def run() -> None:
    for suffix in ("csv", "parquet"):
        for students in (5000, 50_000):
            path = Path(os.environ["RETENTION_HOME"]) / f"log.{suffix}"
            measure("-m", "benchmarks.logs", "write", path, students)
            runs = {
                tool: [measure("-m", "benchmarks.logs", tool, path) for _ in range(3)]
                for tool in ("Retention", "pandas")
            }
            costs = {tool: sorted(runs[tool], key=lambda cost: float(cost.output.split()[0]))[1] for tool in runs}
            ours, theirs = (np.array(cost.output.split(), dtype=float) for cost in costs.values())
            np.testing.assert_allclose(ours[1:], theirs[1:], rtol=1e-7)
            print(
                f"{suffix}, {students * 340:,} events, {ours[1]:,.0f} x {ours[2]:.0f}: "
                f"Retention {ours[0]:.1f} s and {costs['Retention'].gigabytes:.2f} GB, "
                f"pandas {theirs[0]:.1f} s and {costs['pandas'].gigabytes:.2f} GB; {theirs[0] / ours[0]:.1f} "
                "times as long"
            )


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write_log(Path(sys.argv[2]), int(sys.argv[3]))
    else:
        work(sys.argv[1], Path(sys.argv[2]))
