"""The whole of `retention train` on the UCI task and on simulated colleges, beside the peers doing the same work."""

import os
from pathlib import Path
from statistics import median

from benchmarks.peers import PEERS, UCI
from benchmarks.speed import simulated
from benchmarks.timing import measure


def run() -> None:
    home, times = os.environ["RETENTION_HOME"], []
    for attempt in range(5):
        os.environ["RETENTION_HOME"] = f"{home}/{attempt}"  # So that each run also pays for creating the database.
        times.append(measure("-m", "retention", "train", UCI, "--schema", "uci").seconds)
    print(f"Retention: {median(times):.1f} s (median of 5)")
    for peer in PEERS:
        seconds = measure("-m", "benchmarks.peers", peer).seconds
        print(f"{peer}: {seconds:.1f} s, {seconds / median(times):.1f} times as long")
    for columns in (22, 100):
        os.environ["RETENTION_HOME"], arguments = f"{home}/x{columns}", simulated(50_000, columns, Path(home))
        ours = measure("-m", "retention", "train", *arguments).seconds
        theirs = measure("-m", "benchmarks.peers", "CatBoost", arguments[0]).seconds
        print(f"50,000 x {columns}: Retention {ours:.1f} s, CatBoost {theirs:.0f} s, {theirs / ours:.1f} times as long")
