"""Which of today's columns holds the IDs of an earlier ID column."""

from retention.memo import remember
from retention.store import database, records
from retention.tables.columns.schema import Schema
from retention.tables.rows.students import same_people
from retention.tables.values.text import match_names
from retention.workflows.data.datasets import load_dataset, load_schema


def column_now(project_id: int, earlier: str, schema: Schema) -> str:
    """That column, if it is still there. If not, today's ID, but only if the data bears out a renaming."""
    if found := match_names([earlier], schema.columns):
        return found[earlier]
    imports = database.find(records.imports, project_id=project_id)
    last = next((place for place, record in enumerate(imports) if load_schema(record).person == earlier), 0)
    first = next((record for record in imports[last::-1] if load_schema(record).person == schema.person), None)
    return schema.person if first and _renamed(imports[last].id, first.id, first.students_file) else ""


@remember(most=16)
def _renamed(before: int, after: int, students_file: str) -> bool:
    old, new = load_dataset(before), load_dataset(after)
    names = [
        name
        for name, column in old.schema.columns.items()
        if name in new.schema.columns
        and new.schema.columns[name].kind == column.kind
        and column.kind in ("number", "category")
    ]
    return same_people(*(each.roll.rows.set_index(each.schema.person)[names] for each in (old, new)))
