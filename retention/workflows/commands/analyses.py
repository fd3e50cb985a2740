"""The commands that compare, explain, cluster and look back."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from retention.comparison.request import Request
from retention.decisions.queue import has_real_id
from retention.errors import InputError
from retention.findings import Finding, plain_rows
from retention.models.recipe import Recipe
from retention.progress import Progress, unreported
from retention.wording import duration
from retention.workflows.access import Actor, record_export
from retention.workflows.commands.inputs import Inputs, Result, ready
from retention.workflows.data.datasets import find_dataset, open_dataset
from retention.workflows.data.importing import same_data, store_dataset
from retention.workflows.explore.clustering import cluster_students, members
from retention.workflows.explore.comparing import plan_comparison, run_comparison
from retention.workflows.explore.drivers import (
    MAIN,
    PARTS,
    Part,
    driver_version,
    find_part,
    main_findings,
    usual_column,
)
from retention.workflows.flag.monitoring import CAUTION, drift_of, reviews
from retention.workflows.flag.scoring import project_scores
from retention.workflows.projects import check_takes_data
from retention.workflows.train.training import train_versions


def compare(
    actor: Actor,
    project: str,
    inputs: Inputs,
    request: Request,
    preset: str = "",
    *,
    estimate: bool = False,
    use: bool = False,
    scheduler: str = "",
    progress: Progress = unreported,
    forewarn: Callable[[str], None] = lambda _: None,
) -> Result:
    """A file becomes the data of a new project. It replaces an existing project's only with `use`."""
    if use and (preset or request.question not in ("learner", "predictors")):
        raise InputError("Only the questions of which learner and how few predictors have a winner to put into use.")
    if use:
        check_takes_data(project)
    dataset, held, notes = inputs.staged(actor, project), find_dataset(actor, project), []
    if held and same_data(held, dataset):
        dataset = held
    comparison = plan_comparison(actor, project, dataset, request, preset)
    about = {"seconds": round(comparison.seconds), "estimate": f"This should take {duration(comparison.seconds)}."}
    if estimate:
        return about | {"results": [], "findings": [], "notes": comparison.notes}
    forewarn(str(about["estimate"]))
    if held is None:
        dataset = store_dataset(actor, project, dataset)
        comparison = replace(comparison, dataset=dataset)
    elif dataset is not held and not use:
        notes.append(f'The project "{project}" has other data, so neither this file nor these results were kept.')
    findings = run_comparison(actor, comparison, progress, scheduler)
    result = plain(findings, notes)
    result["results"] = [row for each in result["findings"] for row in each["tables"].get("results", ())]
    if use and (recipe := findings[0].facts.get("winner")):
        as_of = list(filter(None, [comparison.request.as_of]))
        result["version"] = train_versions(actor, project, dataset, Recipe(**recipe), as_of, use=True)[-1].number
    elif use:
        result["notes"].append("Nothing beat chance, so no model was put into use.")
    return about | result


def drivers(
    actor: Actor,
    project: str,
    parts: Sequence[str] = (),
    by: str = "",
    protected: bool = False,
    progress: Progress = unreported,
) -> Result:
    """The main parts, and any others that are named. With "all", those that the data cannot bear become notes."""
    ready(actor, project)
    version, findings, notes = driver_version(actor, project), [], []
    names = dict.fromkeys(PARTS if "all" in parts else [*MAIN, *parts, *["for-whom"] * bool(by)])
    for part in [Part(name, protected, by or usual_column(version)) for name in names]:
        try:
            findings += find_part(actor, project, version, part, progress)
        except InputError as error:
            if "all" not in parts or (by and part.name == "for-whom"):
                raise
            notes.append(f"Skipped {part.name}. {error}")
    result = plain(findings, notes)
    tables = {name: rows for finding in result["findings"] for name, rows in finding["tables"].items()}
    main = [headline.sentence for headline in main_findings(actor, project, version, protected)]
    return result | {"main_findings": main} | {name: tables[name] for name in ("importance", "rules", "ranges")}


def outcomes(actor: Actor, project: str) -> Result:
    ready(actor, project)
    scores = project_scores(actor, project)
    drift, risks = drift_of(scores) if scores.current else (None, None)
    return {
        "scorings": [review.as_dict() for review in reviews(actor, project)] if has_real_id(scores.schema) else [],
        "drift": [] if drift is None else plain_rows(drift),
        "risk_shift": None if risks is None else risks["shift"],
        "notes": [CAUTION if has_real_id(scores.schema) else "Outcomes can be matched with scores only by a real ID."],
    }


def plain(findings: Sequence[Finding], notes: Sequence[str] = ()) -> Result:
    """Without the points of the charts of single students."""
    findings = [replace(each, tables={n: t for n, t in each.tables.items() if n != "points"}) for each in findings]
    return {
        "verdict": findings[0].verdict,
        "findings": [finding.as_dict() for finding in findings],
        "notes": [*notes, *(note for finding in findings for note in finding.notes)],
    }


def clusters(actor: Actor, project: str, k: int, predictors: Sequence[str], method: str) -> tuple[pd.DataFrame, Result]:
    ready(actor, project)
    dataset = open_dataset(actor, project)
    found = cluster_students(dataset, k, tuple(predictors), method)
    record_export(actor, project, "the students' clusters")
    return members(dataset, found), {
        "clusters": plain_rows(found.summary.rename_axis("cluster").reset_index()),
        "dropout_rate": found.overall_rate,
        "silhouette": found.silhouette,
        "stability": found.stability,
        "verdict": found.verdict,
    }
