"""The commands and their options. Each loads the library only when it runs, so that help is instant."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from retention.cli import output
from retention.errors import InputError
from retention.resources import LOOPBACK

if TYPE_CHECKING:
    from retention.tables.table import Table

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

Project = Annotated[str, Option(metavar="NAME", help="The project to work on.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Sheets = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="A workbook's sheet. Repeat to join sheets or to give one for each file."),
]
Many = list[str] | None


def _option(metavar: str, text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=text, show_default=False)


@app.callback(invoke_without_command=True)
def dashboard(
    context: typer.Context,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=1, max=65535, help="The port to listen on.")] = 8501,
) -> None:
    """Find the students most likely to leave, early enough to help. With no command, opens the dashboard."""
    if context.invoked_subcommand:
        return
    if host not in LOOPBACK:
        raise InputError(f'Retention has no sign-in, so it will not serve student data on "{host}". Use 127.0.0.1.')
    from retention.ui.server import serve

    serve(host, port)


@app.command()
def train(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Past students. Further files are joined on the ID.")
    ],
    schema: Annotated[
        str | None, _option("FILE.toml", "A schema, or the name of a shipped one (uci). Options override it.")
    ] = None,
    outcome: Annotated[str | None, _option("COL", "The column that says who left.")] = None,
    left: Annotated[Many, _option("VALUE", "An outcome that means left.")] = None,
    stayed: Annotated[Many, _option("VALUE", "An outcome that means stayed.")] = None,
    unknown: Annotated[Many, _option("VALUE", "An outcome that means not known yet.")] = None,
    not_applicable: Annotated[
        Many, _option("VALUE", "An outcome whose rows are neither trained on nor scored.")
    ] = None,
    ids: Annotated[Many, _option("COL", "The ID. Repeat for one of several columns.", "--id")] = None,
    cohort: Annotated[str | None, _option("COL", "When each student started. '' for none.")] = None,
    campus: Annotated[str | None, _option("COL", "The campus or institution.")] = None,
    ignore: Annotated[Many, _option("GLOB", "Columns to leave out.")] = None,
    categorical: Annotated[Many, _option("COL", "A column of codes.")] = None,
    protected: Annotated[Many, _option("COL", "A column to keep out of the model.")] = None,
    keep: Annotated[Many, _option("COL", "Use a column that would be set aside.")] = None,
    cohort_order: Annotated[Many, _option("COHORT", "Repeat, from the earliest cohort to the latest.")] = None,
    open_cohort: Annotated[Many, _option("COHORT", "A cohort whose outcomes are not in yet.")] = None,
    closed_cohort: Annotated[Many, _option("COHORT", "A cohort whose outcomes are final, however they look.")] = None,
    cohort_start: Annotated[Many, _option("COHORT=DATE", "A cohort's first day.")] = None,
    leaving_date: Annotated[str | None, _option("COL", "When each leaver left: a date, or a day number.")] = None,
    prediction_day: Annotated[
        int | None, _option("N", "Those who left by this day of their cohort are set aside.")
    ] = None,
    gone: Annotated[Many, _option("COL=VALUE", "A value that means the student had already left.")] = None,
    known: Annotated[
        Many, _option("COL=CHECKPOINT", "When a column becomes known. Name earlier checkpoints first.")
    ] = None,
    as_of: Annotated[str, _option("CHECKPOINT", "Use only the columns known by then.")] = "",
    decimal: Annotated[str | None, _option("MARK", "'.' or ',', where the file leaves doubt.")] = None,
    date_order: Annotated[
        str | None, _option("ORDER", "day-first or month-first, where the file leaves doubt.")
    ] = None,
    sheet: Sheets = None,
    learner: Annotated[str, Option(metavar="NAME", help="blend, random-forest or logistic.")] = "blend",
    imbalance: Annotated[str, Option(metavar="NAME", help="none, class-weights, smote or undersample.")] = "none",
    seed: Annotated[int, Option(help="Fixes the folds and the learner's draws.")] = 0,
    use: Annotated[bool, Option("--use", help="Put the model into use, even in place of another.")] = False,
    project: Project = "default",
    as_json: Json = False,
) -> None:
    """Import a file, then validate, fit and explain a model."""
    from retention.models.recipe import Recipe
    from retention.tables.schema import load_choices
    from retention.workflows import commands
    from retention.workflows.projects import LOCAL_USER

    columns: dict[str, dict[str, Any]] = {name: {"known": point} for name, point in _pairs(known, "--known")}
    for name, value in _pairs(gone, "--gone"):
        columns.setdefault(name, {}).setdefault("gone", []).append(value)
    points = list(dict.fromkeys(point for _, point in _pairs(known, "--known")))
    given = {
        "outcome": outcome,
        "left": left,
        "stayed": stayed,
        "unknown": unknown,
        "not_applicable": not_applicable,
        "id": ids and list(filter(None, ids)),
        "cohort": cohort,
        "campus": campus,
        "ignore": ignore,
        "categorical": categorical,
        "protected": protected,
        "keep": keep,
        "cohort_order": cohort_order,
        "open_cohorts": open_cohort,
        "closed_cohorts": closed_cohort,
        "cohort_starts": dict(_pairs(cohort_start, "--cohort-start")) or None,
        "leaving_date": leaving_date,
        "prediction_day": prediction_day,
        "checkpoints": list(dict.fromkeys(["entry", *points])) if points else None,
        "decimal": decimal,
        "date_order": date_order,
        "columns": columns or None,
    }
    choices = load_choices(schema, {key: value for key, value in given.items() if value is not None})
    recipe = Recipe(learner, imbalance, seed=seed, as_of=as_of)
    with output.progress_bar() as progress:
        result = commands.train(LOCAL_USER, project, _read(files, sheet), choices, recipe, use, progress)
    output.show(result, as_json, output.describe_training)


@app.command()
def score(
    out: Annotated[Path, Option(metavar="CSV", help="Where to write each student's risk, flag and reasons.")],
    files: Annotated[
        list[Path] | None,
        Argument(metavar="[FILE]...", help="Students to score. Without it, the project's own."),
    ] = None,
    sheet: Sheets = None,
    force: Annotated[
        bool, Option("--force", help="Score even if the data has changed in a way that stops it.")
    ] = False,
    project: Project = "default",
    as_json: Json = False,
) -> None:
    """Score students with the model in use."""
    from retention.tables.export import to_csv
    from retention.workflows import commands
    from retention.workflows.projects import LOCAL_USER

    output.check_writable(out, files or [])
    students, result = commands.score(LOCAL_USER, project, _read(files or [], sheet), force)
    output.write(out, to_csv(students))
    output.show(result, as_json, output.describe_scoring)


@app.command()
def threshold(
    risk: Annotated[float | None, _option("R", "Flag this risk or more, from 0 to 1.")] = None,
    top: Annotated[float | None, _option("PERCENT", "Flag this share of students.")] = None,
    capacity: Annotated[int | None, _option("N", "Flag at most this many.")] = None,
    reach: Annotated[float | None, _option("SHARE", "Reach this fraction of leavers (the dropout precision).")] = None,
    costs: Annotated[
        tuple[float, float] | None,
        _option("CONTACT MISSED", "The cost of a contact, and of a missed leaver."),
    ] = None,
    publish: Annotated[bool, Option("--publish", help="Make it the line that advisors see.")] = False,
    project: Project = "default",
    as_json: Json = False,
) -> None:
    """Show the held-out results at a line."""
    from retention.workflows import commands
    from retention.workflows.projects import LOCAL_USER

    ways = {"risk": risk, "top": top, "capacity": capacity, "reach": reach, "costs": costs}
    output.show(commands.threshold(LOCAL_USER, project, ways, publish), as_json, output.describe_line)


@app.command()
def clusters(
    k: Annotated[int, Option(help="How many clusters.")] = 3,
    predictor: Annotated[Many, _option("COL", "A predictor to cluster on. The numeric ones by default.")] = None,
    method: Annotated[str, Option(help="k-means or ward.")] = "k-means",
    out: Annotated[Path | None, _option("CSV", "Where to write each student's cluster.")] = None,
    project: Project = "default",
    as_json: Json = False,
) -> None:
    """Group students who are alike."""
    from retention.tables.export import to_csv
    from retention.workflows import commands
    from retention.workflows.projects import LOCAL_USER

    output.check_writable(out, [])
    students, result = commands.clusters(LOCAL_USER, project, k, predictor or (), method)
    if out:
        output.write(out, to_csv(students))
    output.show(result, as_json, output.describe_clusters)


@app.command()
def models(
    use: Annotated[int | None, _option("VERSION", "Put this version into use.")] = None,
    project: Project = "default",
    as_json: Json = False,
) -> None:
    """List the project's models, or switch between them."""
    from retention.workflows import commands
    from retention.workflows.projects import LOCAL_USER

    output.show(commands.models(LOCAL_USER, project, use), as_json, output.describe_models)


@app.command(name="schema")
def export_schema(project: Project = "default", as_json: Json = False) -> None:
    """Print the project's schema as TOML."""
    from retention.workflows.datasets import open_dataset
    from retention.workflows.projects import LOCAL_USER

    schema = open_dataset(LOCAL_USER, project).schema
    output.show(schema.to_choices(), as_json, lambda _: [schema.to_toml()])


def _read(files: list[Path], sheets: Many) -> list["Table"]:
    from retention.tables.reading import open_file, read_table

    sheets = sheets or [""]
    if len(files) > 1 and len(sheets) not in (1, len(files)):
        raise InputError(
            f"There are {len(files)} files and {len(sheets)} sheets. Give --sheet once, or once for each file."
        )
    pairs = zip(files * len(sheets) if len(files) == 1 else files, sheets * len(files), strict=False)
    return [read_table(open_file(path, sheet)) for path, sheet in pairs]


def _pairs(items: Many, option: str) -> list[tuple[str, str]]:
    for item in items or ():
        if "=" not in item:
            raise InputError(f'{option} takes NAME=VALUE, not "{item}".')
    return [(name.strip(), value.strip()) for name, value in (item.rsplit("=", 1) for item in items or ())]
