"""What can be done on the Data page."""

import json
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial

import streamlit as st

from retention.errors import InputError
from retention.resources import SHIPPED_SCHEMAS
from retention.signals.log_files import table_log
from retention.signals.recipes import LogRecipe
from retention.signals.sources import SourceFile
from retention.tables.columns.guessing import guess_schema
from retention.tables.columns.schema import Choices, parse_toml
from retention.tables.files.table import Table
from retention.tables.rows.joining import join_tables
from retention.tables.values.text import match_names, tidy
from retention.ui import session
from retention.ui.data.health_report import show_accounts, show_health
from retention.ui.data.schema_form import schema_form
from retention.ui.data.source_tasks import ask_starts
from retention.ui.data.uploads import upload_table, upload_tables
from retention.ui.display import notice, points, say
from retention.ui.downloads import download
from retention.wording import count
from retention.workflows.data import importing, staging
from retention.workflows.data.datasets import Dataset
from retention.workflows.flag.new_term import review_upload, score_upload
from retention.workflows.projects import DEMO, project_names


def new_project() -> None:
    say(
        "Start with past students and whether each one left. Current students can be in the same file, or come later.",
        "lead",
    )
    if session.project() == DEMO:
        say("What you upload goes into a project of its own, apart from the simulated college.")
    taken = project_names(session.actor())
    suggestions = ("First-year retention", *(f"Project {number}" for number in range(2, len(taken) + 3)))
    name = tidy(st.text_input("Project name", next(name for name in suggestions if name not in taken), max_chars=100))
    if name in taken:
        raise InputError(f'There is already a project "{name}". Choose another name.')
    _import_history(name, {})


def replace_history() -> None:
    say("Upload the whole history again, to correct it or to add columns. Models already trained are kept.", "lead")
    _import_history(session.project(), session.dataset().schema.to_choices())


def new_term() -> None:
    say(
        "Upload current students to be scored, or outcomes that have come in. Name the columns as before.",
        "lead",
    )
    actor, project, dataset = session.actor(), session.project(), session.dataset()
    tables, mark = upload_tables("The term's students", f"term {project}")
    files, starts = [], {}
    for source in dataset.sources:
        name = source.recipe.name
        say(f'The latest file of "{name}", if there is one. It may repeat earlier weeks.')
        table, source_mark = upload_table("A source's latest file", f"latest {project} {name}", labelled=False)
        if table:
            files.append(SourceFile(table_log(table), given={"name": name}))
            mark += source_mark
    if not tables and not files:
        return
    if any(isinstance(source.recipe, LogRecipe) and source.recipe.dated for source in dataset.sources):
        roll = (
            session.remembered(f"{mark} roll", lambda: staging.stage_refresh(dataset, tables)[0].roll)
            if tables
            else dataset.roll
        )
        if new := [name for name in roll.cohorts if name not in dataset.schema.cohort_starts]:
            starts = ask_starts(dataset, new, mark)
    upload = session.remembered(
        f"{mark} {starts} {dataset.id}", partial(review_upload, actor, project, tables, files, starts)
    )
    if upload.version.checkpoint:
        say(f'They will be scored by the model for "{upload.version.checkpoint}".')
    show_accounts(upload.health)
    current = upload.health.current
    points(change.text for change in upload.changes if current and not change.stops)
    stops = [change.text for change in upload.changes if change.stops]
    for text in stops:
        notice(text, "error")
    force = bool(stops) and st.checkbox("I have checked this, and want the file scored as it is")
    if st.button(
        "Score these students" if current else "Import the outcomes", type="primary", disabled=bool(stops) and not force
    ):
        with st.spinner("Scoring"):
            score_upload(actor, project, upload, force=force)
        if current:
            session.announce(f"Scored {count(current, 'current student')}.", "students")
        # Without an ID, past students do not join the history.
        session.announce(
            "Imported." + " Train again to learn from these outcomes." * bool(dataset.schema.id), "outcomes"
        )


def edit_columns() -> None:
    dataset = session.dataset()
    download("Download the schema", dataset.schema.to_toml().encode, "schema.toml")
    key = f"columns {dataset.id}"
    table = session.remembered(key, partial(staging.first_upload, dataset))
    schema = dataset.schema
    if schema.advisor and schema.advisor not in table.cells:  # It is in the rosters alone, so the form cannot show it.
        choices = schema_form(
            table, replace(schema, advisor="", columns={name: schema.columns[name] for name in table.cells}), key
        )
        choices["advisor"] = choices.get("advisor") or schema.advisor
    else:
        choices = schema_form(table, schema, key)
    staged = _review(choices, partial(staging.stage_schema_change, dataset), key)
    if st.button("Save the changes", type="primary", disabled=staged.schema == dataset.schema):
        importing.store_dataset(session.actor(), session.project(), staged)
        session.announce("Saved. Train again for the model to follow the changes.", "train")


def _import_history(project: str, saved: Choices) -> None:
    tables, mark = upload_tables("Past students", "history")
    if not tables:
        return
    with st.expander("Start from a schema file"):
        file = st.file_uploader("A schema saved earlier", type="toml")
    given = parse_toml(file.getvalue()) if file else _fitting_schema(tables[0], saved)
    if len({frozenset(table.cells) for table in tables}) > 1:
        names = list(tables[0].cells)
        start = session.remembered(
            f"{mark} key", lambda: guess_schema(tables[0], {"id": given["id"]} if given.get("id") else {}).id
        )
        given = given | {"id": st.multiselect("Join on", names, start, key=f"{mark} join")}
    key = f"{mark} {file and file.file_id} {given.get('id')}"
    table = session.remembered(f"{key} joined", partial(join_tables, tables, given.get("id")))
    choices = schema_form(table, session.remembered(f"{key} guess", partial(guess_schema, table, given)), key)
    if not choices["outcome"]:
        notice("Choose the outcome: the column that says whether each student left.")
        return
    staged = _review(choices, partial(staging.stage_replacement, session.actor(), project, [table]), f"{key} {project}")
    if st.button("Import", type="primary"):
        importing.store_dataset(session.actor(), project, staged)
        session.announce(f"Imported {count(staged.health.students, 'student')}.", "train", switch_to=project)


def _fitting_schema(table: Table, saved: Choices) -> Choices:
    """The project's own schema or a shipped one, if this file has its columns."""
    shipped = {name: parse_toml(path.read_bytes()) for name, path in SHIPPED_SCHEMAS.items()}
    for name, choices in {"saved": saved, **shipped}.items():
        columns = choices.get("columns", {})
        if columns and len(match_names(columns, table.cells)) >= 0.8 * len(columns):
            with suppress(InputError):
                guess_schema(Table(table.name, table.cells.iloc[:100]), choices)
                notice(f"This file fits the {name} schema, which has been filled in below.")
                return choices
    return {}


def _review(choices: Choices, stage: Callable[[Choices], Dataset], key: str) -> Dataset:
    """Stages the data, and lets the user answer or overrule the guards."""

    def staged_by(columns: Choices) -> Dataset:
        whole = choices | {"columns": columns}
        return session.remembered(f"{key} {json.dumps(whole)}", partial(stage, whole))

    st.header("What would be imported", anchor=False)
    columns = deepcopy(choices["columns"])
    unanswered = staged_by({name: column | {"keep": False, "gone": ()} for name, column in columns.items()}).selection
    report = st.container()
    if unanswered.guarded:
        start = [name for name in unanswered.guarded if columns[name]["keep"]]
        about = "Only if you are sure that the column is known before a student leaves."
        kept = st.multiselect(
            "Use these columns all the same", unanswered.guarded, start, placeholder="None", help=about
        )
        for name in unanswered.guarded:
            columns[name]["keep"] = name in kept
    for question in unanswered.questions:
        notice(str(question))
        others = [value for value in columns[question.column]["gone"] if value != question.value]
        was = question.value in columns[question.column]["gone"]
        gone = st.checkbox("They had already gone: set them aside", was, key=f"{key} {question}")
        columns[question.column]["gone"] = [*others, question.value] if gone else others
    staged = staged_by(columns)
    with report:
        show_health(staged, imported=False)
    return staged
