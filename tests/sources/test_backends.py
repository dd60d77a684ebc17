"""A backend leaves the database and the user's transaction unchanged."""

import sqlite3
from contextlib import closing

import duckdb
import pytest
from support.engines import Database
from support.tables import make_patients

import treeviz


def open_read_only_connection(dialect, path):
    if dialect == "sqlite":
        return sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)
    return duckdb.connect(path, read_only=True)


@pytest.mark.parametrize(("dialect", "driver"), [("sqlite", sqlite3), ("duckdb", duckdb)])
def test_database_file_is_not_modified(dialect, driver, tmp_path, drug_tree):
    path = tmp_path / "patients.db"
    with closing(driver.connect(path)) as connection:
        Database(dialect, connection).create_table(make_patients()[::2])
    original_content = path.read_bytes()

    with closing(open_read_only_connection(dialect, path)) as connection:
        sources = [{"X": connection, "table": "t"}]
        if dialect == "duckdb":
            sources.append({"X": connection.table("t")})
        for source in sources:
            assert "given: 100 rows" in treeviz.to_svg(drug_tree, y="drug", **source)
            assert "On 100 given rows" in treeviz.report(drug_tree, y="drug", **source)
    assert path.read_bytes() == original_content


@pytest.mark.slow
def test_postgresql_transaction_state_is_restored(postgresql, drug_tree):
    Database("postgresql", postgresql).create_table(make_patients())
    treeviz.load(drug_tree, postgresql, table="public.t")
    assert postgresql.info.transaction_status.name == "IDLE"

    # The uncommitted deletion must survive a failed query.
    postgresql.execute("DELETE FROM t WHERE row_index >= 50")
    with pytest.raises(treeviz.TreevizError, match='"nonexistent" does not exist'):
        treeviz.load(drug_tree, postgresql, table="nonexistent")
    tree = treeviz.load(drug_tree, postgresql, table="t")
    assert tree.annotations.reference_statistics.n_node_samples[0] == 50
    assert postgresql.execute("SHOW jit").fetchone() == ("on",)
    postgresql.rollback()


def test_unparseable_text_does_not_abort_a_duckdb_transaction():
    with duckdb.connect() as connection:
        connection.execute("BEGIN; CREATE TABLE uncommitted_rows AS SELECT 'old' AS age")
        for source in (connection.table("uncommitted_rows"), (connection, "uncommitted_rows")):
            with pytest.raises(treeviz.TreevizError, match="column 'age' contains 'old'"):
                treeviz.load({"if": "age > 3", "then": 1, "else": 2}, source)
        assert connection.commit().table("uncommitted_rows").fetchall() == [("old",)]
