import sqlite3
from contextlib import closing
from datetime import date

import pytest

from cfingest.batch import Context, SourceError
from cfingest.http.failures import UnavailableError
from cfingest.sources.sql import SqlSource
from tests.postgres import PASSWORD
from tests.services.fetching import values

PURCHASES = """
create table purchases (month {time}, item text, price numeric, unit text);
insert into purchases values
    ('2025-01-01', '钢筋', 1.234, 't'), ('2025-02-01', '钢筋', 1.25, 't'), ('2025-03-01', '钢筋', null, 't'),
    ('2025-01-01', 'sand', 20, 'm3'), ('2025-02-01', 'sand', 21, 'm3');
"""


@pytest.fixture
def context(tmp_path):
    return Context(tmp_path, date(2026, 1, 1))


def fetch(context, url, query="select * from purchases", **settings):
    return SqlSource(name="erp", url=url, query=query, **settings).fetch(context)


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def url(request, tmp_path):
    if request.param == "sqlite":
        with closing(sqlite3.connect(tmp_path / "erp.db")) as connection:
            connection.executescript(PURCHASES.format(time="date"))
        return "sqlite:///erp.db"
    database = request.getfixturevalue("database")
    database.execute(PURCHASES.format(time="timestamptz"))
    return "${DATABASE_URL}"


def test_result_is_read_as_a_table_and_again_only_once_it_differs(context, url):
    query = "select * from purchases where item not like '%:x' order by 1, 2;"
    batch = fetch(context, url, query)
    assert values(batch, "钢筋") == {"2025-01-01": 1.234, "2025-02-01": 1.25}
    assert (batch.series["sand"].unit, batch.series["sand"].frequency) == ("m3", "month")
    assert fetch(context, url, query) is None
    assert list(fetch(context, url, "select * from purchases where unit = 'm3'").series) == ["sand"]


@pytest.mark.parametrize(
    "query",
    [
        "delete from purchases returning *",
        "drop table purchases",
        "select 1; commit; delete from purchases; commit",
        "with gone as (delete from purchases returning *) select * from gone",
    ],
)
def test_query_cannot_write(context, url, query):
    with pytest.raises(SourceError, match="the query failed"):
        fetch(context, url, query)
    assert len(fetch(context, url).rows) == 4


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("select * from orders", "orders"),
        ("select * from purchases where price < 0", "no rows"),
        ("select *, price from purchases", "two columns are named price"),
    ],
)
def test_bad_query_is_a_lasting_failure_with_its_cause(context, url, query, cause):
    with pytest.raises(SourceError, match=cause) as failure:
        fetch(context, url, query)
    assert failure.type is SourceError


def test_missing_sqlite_file_is_not_made(context):
    with pytest.raises(SourceError, match="no SQLite file"):
        fetch(context, "sqlite:///erp.db")
    assert not list(context.root.iterdir())


@pytest.mark.slow
def test_function_in_a_query_cannot_write_and_a_slow_query_ends(context, database):
    database.execute("create sequence counter")
    with pytest.raises(SourceError, match="read-only transaction"):
        fetch(context, "${DATABASE_URL}", "select nextval('counter')")
    with pytest.raises(SourceError, match="statement timeout"):
        fetch(context, "${DATABASE_URL}", "select pg_sleep(60)", timeout=0.2)


@pytest.mark.slow
def test_password_may_hold_anything_and_is_in_no_error(context, database, postgres, monkeypatch):
    database.execute(PURCHASES.format(time="date"))
    place = f"127.0.0.1:{postgres.port}/{database.info.dbname}"
    monkeypatch.setenv("ERP_PASSWORD", PASSWORD)
    assert len(fetch(context, f"postgres://owner:${{ERP_PASSWORD}}@{place}").rows) == 4
    with pytest.raises(UnavailableError, match="authentication failed") as refusal:
        fetch(context, f"postgresql://owner:sesame@{place}")
    with pytest.raises(SourceError, match="%40") as unencoded:
        fetch(context, f"postgresql://owner:open@sesame@{place}")
    assert "sesame" not in f"{refusal.value} {unencoded.value}"
