"""Projects, with their schemas, imports, models, policies, scoring runs and jobs."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    _create("projects", sa.UniqueConstraint("name"), name=sa.Text, simulated=sa.Boolean)
    _create("schemas", document=sa.JSON)
    _create(
        "imports",
        schema_id=sa.ForeignKey("schemas.id"),
        source=sa.Text,
        uploads=sa.JSON,
        students_file=sa.Text,
        report=sa.JSON,
        sources=sa.JSON,
    )
    _create(
        "models",
        sa.UniqueConstraint("project_id", "version"),
        version=sa.Integer,
        import_id=sa.ForeignKey("imports.id"),
        checkpoint=sa.Text,
        recipe=sa.JSON,
        findings=sa.JSON,
        held_out_file=sa.Text,
        fitted_file=sa.Text,
        stamp=sa.JSON,
    )
    _create("uses", model_id=sa.ForeignKey("models.id"))
    _create("policies", kind=sa.Text, value=sa.Float)
    _create(
        "runs",
        sa.Column("policy_id", sa.Integer, sa.ForeignKey("policies.id")),
        import_id=sa.ForeignKey("imports.id"),
        model_id=sa.ForeignKey("models.id"),
        threshold=sa.Float,
        scores_file=sa.Text,
        changes=sa.JSON,
    )
    _create("jobs", kind=sa.Text, settings=sa.JSON, state=sa.Text, progress=sa.Float, message=sa.Text)


def _create(table: str, *extras: Any, **required: Any) -> None:
    owner = {} if table == "projects" else {"project_id": sa.ForeignKey("projects.id")}
    columns = [
        sa.Column(name, *([sa.Integer, kind] if isinstance(kind, sa.ForeignKey) else [kind]), nullable=False)
        for name, kind in (owner | {"created_at": sa.DateTime, "created_by": sa.Text} | required).items()
    ]
    op.create_table(table, sa.Column("id", sa.Integer, primary_key=True), *columns, *extras)
    if owner:
        op.create_index(f"ix_{table}_project_id", table, ["project_id"])
