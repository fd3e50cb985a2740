"""The answer to one of an analyst's questions, in the form that is stored, shown and printed."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Finding:
    kind: str  # Chooses its charts.
    title: str
    verdict: str
    method: str = ""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)

    def as_dict(self) -> dict[str, Any]:
        tables = {name: plain_rows(table) for name, table in self.tables.items()}
        return vars(self) | {"tables": tables}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Finding":
        def frame(rows: list[dict[str, Any]]) -> pd.DataFrame:
            table = pd.DataFrame(rows)
            return table.astype(dict.fromkeys(table.columns[table.isna().all()], float))

        return replace(cls(**stored), tables={name: frame(rows) for name, rows in stored["tables"].items()})


def plain_rows(table: pd.DataFrame) -> list[dict[str, Any]]:
    """As JSON holds them, with None for a gap."""
    return json.loads(table.to_json(orient="records", double_precision=15))
