import sqlite3

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import retention
from retention.store import database, fitted, records
from retention.workflows.versions import list_versions
from tests.helpers import ME, train


def test_the_migrations_build_the_tables_that_the_code_uses():
    with database.transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), records.metadata) == []


def test_a_database_from_a_later_release_is_left_alone(home):
    home.mkdir()
    with sqlite3.connect(home / "retention.db") as connection:
        connection.execute("CREATE TABLE alembic_version AS SELECT '9999' AS version_num")
    with pytest.raises(retention.InputError, match="later release"):
        database.find(records.projects)


def test_everything_is_readable_by_its_owner_only(home, college):
    train(college)
    retention.score()
    assert {path.stat().st_mode & 0o077 for path in [home, *home.rglob("*")]} == {0}


@pytest.mark.parametrize("change", ["libraries", "predictions", "file"])
def test_a_fitted_model_that_no_longer_holds_is_refitted_as_a_new_version(home, history, term, monkeypatch, change):
    train(history)
    first = list_versions(*ME)[0]
    if change == "libraries":
        monkeypatch.setattr(fitted, "_libraries", lambda: {"scikit-learn": "99"})
    elif change == "predictions":
        with database.transaction() as connection:
            database.update(connection, records.models, {"version": 1}, stamp=first.record.stamp | {"checks": [9] * 5})
    else:
        (home / "files" / first.record.fitted_file).write_bytes(b"damaged")
    assert retention.score(term).attrs["version"] == retention.score().attrs["version"] == 2
    assert [version.figures for version in list_versions(*ME)] == [first.figures] * 2
