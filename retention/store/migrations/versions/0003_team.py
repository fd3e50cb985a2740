"""People and their roles, kinds of support, notes on students, the audit log, and the reason for a line."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    _create("members", sa.UniqueConstraint("email"), email=sa.Text, role=sa.Text, advisor=sa.Text)
    _create("supports", pairs=sa.JSON)
    _create("audit", project=sa.Text, action=sa.Text, person=sa.Text, detail=sa.Text)
    _create(
        "notes",
        sa.Column("project_id", sa.Integer, sa.ForeignKey("projects.id"), nullable=False, index=True),
        sa.Column("due", sa.Date),
        sa.Column("risk", sa.Float),
        **dict.fromkeys(("person", "id_column", "cohort", "kind", "text"), sa.Text),
    )
    op.create_index("ix_audit_person", "audit", ["person"])
    op.add_column("policies", sa.Column("contacts_use_places", sa.Boolean, nullable=False, server_default=sa.true()))
    op.add_column("policies", sa.Column("reason", sa.Text, nullable=False, server_default=""))


def _create(table: str, *extras: Any, **required: Any) -> None:
    columns = {"created_at": sa.DateTime, "created_by": sa.Text} | required
    made = [sa.Column(name, kind, nullable=False) for name, kind in columns.items()]
    op.create_table(table, sa.Column("id", sa.Integer, primary_key=True), *made, *extras)
