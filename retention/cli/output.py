"""What the commands print and write."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import copymode
from tempfile import TemporaryDirectory
from typing import IO, Any

from retention.errors import InputError
from retention.wording import count, listed, percent, quoted

Result = dict[str, Any]
_MOST_PRINTED = 25
_OF_A_COMPARISON = ["name", "tested_on", "auc", "auc_low", "auc_high", "brier", "dropout_precision", "effectiveness"]
_UNPRINTED = ["sentence", "predictors", "conditions", "overall_rate"]


def show(result: Result, as_json: bool, describe: Callable[[Result], list[str]]) -> None:
    """Notes go to stderr either way, so that no one misses them."""
    for note in result.get("notes", ()):
        print(f"Note: {note}", file=sys.stderr)
    print(json.dumps(result, allow_nan=False) if as_json else "\n".join(describe(result)))


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    if not sys.stderr.isatty():
        printed = -1.0

        def report(share: float, message: str) -> None:
            nonlocal printed
            if share >= printed + 0.05:
                printed = share
                print(f"{share:4.0%} {message}", file=sys.stderr)

        yield report
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Reading", total=1)
        yield lambda share, message: bar.update(task, completed=share, description=message)


def check_writable(out: Path | None, inputs: list[Path]) -> None:
    """Before any work is done, so that a mistyped path changes nothing."""
    if out is None:
        return
    if out.is_dir() or not out.parent.is_dir() or not os.access(out if out.exists() else out.parent, os.W_OK):
        raise InputError(f'"{out}" cannot be written. Give a file name in a folder that exists and is yours.')
    if out.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet"):
        raise InputError(f'The output is CSV, so it cannot be called "{out.name}". End its name in .csv.')
    if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise InputError(f'"{out}" is the file being read, and would be lost. Give --out another name.')


def write(out: Path, data: bytes) -> None:
    with replacing(out) as file:
        file.write(data)


@contextmanager
def replacing(out: Path) -> Iterator[IO[bytes]]:
    """A reader sees the old file or the whole new one. A new file is for its owner only, since it is about students."""
    target = out.resolve()
    if (out.exists() and not out.is_file()) or not os.access(target.parent, os.W_OK):
        with out.open("wb") as file:
            yield file
        return
    with TemporaryDirectory(dir=target.parent) as scratch:
        draft = Path(scratch) / target.name
        draft.touch(0o600)
        if target.exists():
            copymode(target, draft)
        with draft.open("wb") as file:
            yield file
        draft.replace(target)


def describe_training(result: Result) -> list[str]:
    outcome = result["outcome"]
    use = (
        "is in use"
        if result["in_use"]
        else f"is not in use. To switch to it: retention models --use {result['version']}"
    )
    return [
        f"{count(result['students'], 'student')}: {result['left']:,} left ({quoted(outcome['left'])}), "
        f"{result['stayed']:,} stayed ({quoted(outcome['stayed'])}), {result['unknown']:,} unknown.",
        *(f"  {count(number, 'row')} set aside: {reason}." for reason, number in result["rows_set_aside"].items()),
        *([f"Cohorts, earliest first: {listed(result['cohorts'], 30)}."] if result["cohorts"] else []),
        f"{count(len(result['predictors']), 'predictor')}, led by {quoted(list(result['importance'])[:3])}.",
        *(f'  Set aside "{name}": {reason}' for name, reason in result["set_aside"].items()),
        "",
        result["verdict"],
        result["method"],
        f"AUC {result['auc']:.3f} ({result['auc_low']:.3f} to {result['auc_high']:.3f}); "
        f'the best single column, "{result["best_column"]}", gives {result["best_column_auc"]:.3f}.',
        f"Mean risk {result['mean_risk']:.1%}, against {result['tested_left'] / result['tested']:.1%} who left.",
        *(
            f"  {row['checkpoint']}: AUC {row['auc']:.3f}"
            + "".join(
                f", {family} alone {row[family]:.3f}" for family in ("institutional", "engagement") if family in row
            )
            for row in result["checkpoints"]
            if result["checkpoints"][1:]
        ),
        f"Version {result['version']} {use}",
    ]


def describe_scoring(result: Result) -> list[str]:
    as_of = f" (as of {result['checkpoint']})" if result["checkpoint"] else ""
    return [
        f"Scored {count(result['scored'], 'student')} with version {result['version']}{as_of}, "
        f"and flagged {result['flagged']:,} ({result['policy']}).",
        *(
            f"  {count(number, 'row')} set aside: {reason}."
            for reason, number in result.get("rows_set_aside", {}).items()
        ),
    ]


def describe_line(result: Result) -> list[str]:
    from retention.decisions.threshold import MEASURES

    now = (
        f", which flags {result['current_flagged']:,} of {result['current']:,} current students"
        if result["current"]
        else ""
    )
    return [
        result["sentence"],
        result["method"],
        f"The line is {result['policy']} (risk {result['threshold']:.3f}){now}.",
        f"  Left: {result['tp']:,} flagged, {result['fn']:,} missed. Stayed: {result['fp']:,} flagged, "
        f"{result['tn']:,} not.",
        *(
            f"  {name}: {percent(result[key], 1)} {meaning * (result[key] is not None)}"
            for key, (name, meaning) in MEASURES.items()
        ),
        *(f"  Gap in {gap}" for gap in result["gaps"]),
        "Published." if result["published"] else "Nothing changes for advisors without --publish.",
    ]


def describe_clusters(result: Result) -> list[str]:
    return [
        f"{result['verdict']} Silhouette {result['silhouette']:.2f}, stability {result['stability']:.2f}.",
        *(
            f"Cluster {row['cluster']}: {count(row['size'], 'student')}, dropout rate "
            f"{percent(row['dropout_rate'])}. {row['description']}."
            for row in result["clusters"]
        ),
    ]


def describe_features(result: Result) -> list[str]:
    start = f" from {result['start']}" if result.get("start") else ""
    return [
        f"{count(result['features'], 'feature')} for {count(result['students'], 'student')}, over "
        f"{count(result['days'], 'day')}{start}."
    ]


def describe_models(result: Result) -> list[str]:
    return [
        f"Version {row['version']}: {row['learner']}, AUC {row['auc']:.3f}, trained {row['trained'][:10]}"
        + (f", as of {row['checkpoint']}" if row["checkpoint"] else "")
        + (" (in use)" if row["in_use"] else "")
        for row in result["models"]
    ] or ["No model has been trained yet."]


def describe_findings(result: Result) -> list[str]:
    """Each finding's verdict and first table. The JSON holds the others."""
    import pandas as pd

    lines = [result["estimate"]] if not result["findings"] and "estimate" in result else []
    lines += result.get("main_findings", [])
    for finding in result["findings"]:
        lines += ["", finding["title"], finding["verdict"]]
        for rows in filter(None, [rows for name, rows in finding["tables"].items() if name != "densities"][:1]):
            table = pd.DataFrame(rows)
            table = (
                table.filter(_OF_A_COMPARISON) if "auc" in table else table.drop(columns=_UNPRINTED, errors="ignore")
            )
            lines.append(table.head(_MOST_PRINTED).to_string(index=False, float_format="%.3f", na_rep="-"))
            lines += [f"and {len(table) - _MOST_PRINTED:,} more rows, in --json"] * (len(table) > _MOST_PRINTED)
        lines.append(finding["method"])
    return lines + ([f"Version {result['version']} is now in use."] if "version" in result else [])


def describe_outcomes(result: Result) -> list[str]:
    shifted = [row for row in result["drift"] if row["shift"] in ("moderate", "large")]
    return [
        *(
            f"{row['scored_at'][:10]}, version {row['version']}: {row['sentence']} "
            f"Contacted: {row['contacted']:,} of {row['flagged']:,} flagged."
            for row in result["scorings"]
        ),
        *([f"Shift in the current students' risks: {result['risk_shift']}."] if result["drift"] else []),
        *(f'  "{row["predictor"]}": a {row["shift"]} shift, from {row["before"]} to {row["now"]}.' for row in shifted),
    ] or ["No current students have been scored yet."]
