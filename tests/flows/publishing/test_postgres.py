import re
import shutil
import threading
from contextlib import closing
from datetime import date
from pathlib import Path

import duckdb
import pytest

from flows.publishing.target import PublishError, Target
from flows.publishing.views import Selection
from tests.postgres import PASSWORD
from tests.projects import walks
from tests.snapshots import ODD_NAME, published
from warehouse.snapshot import open_snapshot

psycopg = pytest.importorskip("psycopg", reason="no driver: pip install 'costcast[postgres]'")
pytestmark = pytest.mark.slow

MANUAL = (Path(__file__).parents[3] / "docs" / "databases.md").read_text(encoding="utf-8")
TARGET = '[[publish]]\nkind = "postgres"\nurl = "${DATABASE_URL}"\n'


@pytest.fixture(autouse=True)
def snapshot_only(monkeypatch):
    monkeypatch.setattr("flows.steps.publish.OUTPUTS", {})


@pytest.fixture
def snapshot(tmp_path_factory, tmp_path):
    """A copy that a test may change, as a later run or version would."""
    copy = shutil.copyfile(
        published(tmp_path_factory).root / "published/forecasts.duckdb", tmp_path / "s.duckdb"
    )
    with duckdb.connect(copy) as connection:
        connection.execute("delete from data.paths where series <> 'rebar'")
    return copy


def change(snapshot, statements):
    with duckdb.connect(snapshot) as connection:
        connection.execute(statements)


def write(snapshot, project="prices", **settings):
    from flows.publishing.postgres import write_postgres

    target = Target(**{"kind": "postgres", "url": "${DATABASE_URL}"} | settings)
    with closing(open_snapshot(snapshot)) as connection:
        write_postgres(target, Selection(connection, target.series), project)


def value(connection, query, *parameters):
    return connection.execute(query, parameters or None).fetchone()[0]


def test_every_view_arrives_with_its_rows_types_comments_and_key(snapshot, database):
    change(
        snapshot, "create view newcomer as select 'a' || chr(10) || '\\.' as job, '' as empty, null::int as n"
    )
    write(snapshot, schema="Our Prices")
    with closing(open_snapshot(snapshot)) as source:
        columns = source.sql(
            "select table_name, column_name, comment from duckdb_columns()"
            " where schema_name = 'main' and not internal"
        ).fetchall()
        for view in {view for view, _, _ in columns} - {"forecast_paths"}:
            rows = database.execute(f'select * from "Our Prices".{view}').fetchall()
            assert sorted(rows, key=repr) == sorted(source.view(view).fetchall(), key=repr), view
    described = database.execute(
        "select relname, attname, col_description(attrelid, attnum) from pg_attribute"
        " join pg_class on attrelid = oid where relnamespace = '\"Our Prices\"'::regnamespace and attnum > 0"
    )
    assert set(columns) <= set(described)
    with pytest.raises(psycopg.errors.UniqueViolation):
        database.execute('insert into "Our Prices".forecasts select * from "Our Prices".forecasts')


def test_functions_answer_as_the_macros_do(snapshot, database):
    change(snapshot, "delete from data.versions where series = 'glass' and year(period) in (2022, 2023)")
    write(snapshot)
    questions = [
        (ODD_NAME, "2024-6", "2025/09"),
        ("cement", date(2024, 3, 31), "2025-Q1"),
        ("output", "2020", date(2025, 12, 1)),
        ("rebar", date(2024, 1, 1), date(2025, 2, 1), "2025-03-01"),
        ("rebar", "2024-01", "2025-02", date(2025, 3, 20)),
        ("glass", "2021-11", "2023-04", date(2025, 3, 20)),
    ]
    with closing(open_snapshot(snapshot)) as source:
        for question in questions:
            places = ", ".join(["%s"] * len(question))
            (expected,) = source.execute(
                f"from escalation_details({places})".replace("%s", "?"), question
            ).fetchall()
            assert (
                database.execute(f"select * from costcast.escalation_details({places})", question).fetchone()
                == expected
            )
            assert value(database, f"select costcast.escalation({places})", *question) == expected[0]
    database.execute("set datestyle = 'SQL, DMY'; set timezone = 'Asia/Shanghai'")
    assert value(
        database, "select bool_and(costcast.price_at(series, period) = forecast) from costcast.forecasts"
    )
    for arguments in [
        "'nothing', '2024-01'",
        "'rebar', '2024-13'",
        "'rebar', null",
        "'rebar', '2025-06', '2025-01-01'",
    ]:
        with pytest.raises(psycopg.errors.NoDataFound, match="no value or forecast"):
            value(database, f"select costcast.price_at({arguments})")


def test_the_manuals_sql_runs_and_what_users_built_outlasts_a_version_that_adds_a_column(snapshot, database):
    write(snapshot)
    for block in re.findall(r"```sql\n(.*?)```", MANUAL, re.DOTALL):
        database.execute(block)
    database.execute(
        "create view mine as select * from costcast.history; create table costcast.notes as select 1;"
        "create table orders (series text references costcast.series on delete cascade);"
        "insert into orders values ('rebar')"
    )
    change(
        snapshot,
        "create or replace view history as"
        " select 7 as added, series, period, 2 * value as value from data.history;"
        "update data.series set title = 'Bar' where series = 'rebar'; drop view accuracy",
    )
    before = value(database, "select sum(value) from mine")
    write(snapshot)
    assert value(database, "select title from orders join costcast.series using (series)") == "Bar"
    assert value(database, "select sum(value) from mine") == pytest.approx(2 * before)
    assert value(database, "select count(*) from costcast.notes") == 1
    assert value(database, "select count(*) from costcast.accuracy") == 0
    database.execute("set role estimators")
    assert value(database, "select min(added) from costcast.history") == 7
    assert value(database, "select costcast.escalation('rebar', '2024-01', '2024-01')") == 1


def test_a_reader_sees_one_whole_run_and_holds_up_none(snapshot, database, postgres):
    write(snapshot)
    both = "select (select max(value) from costcast.history), (select max(p50) from costcast.forecasts)"
    old = database.execute(both).fetchone()
    change(snapshot, "update data.history set value = 2 * value; update data.forecasts set p50 = 2 * p50")
    seen = set()
    with postgres.connect(database.info.dbname) as report:
        report.execute("begin isolation level repeatable read; select from costcast.forecasts")
        writer = threading.Thread(target=write, args=[snapshot])
        writer.start()
        while writer.is_alive():
            seen.add(database.execute(both).fetchone())
        assert report.execute(both).fetchone() == old
    assert seen | {database.execute(both).fetchone()} == {old, (2 * old[0], 2 * old[1])}


def test_a_failure_part_way_changes_nothing_and_unchanged_tables_are_left_alone(snapshot, database):
    write(snapshot)
    stamps = (
        "select (select min(xmin::text) from costcast.history), (select min(xmin::text) from costcast.runs)"
    )
    before = database.execute(stamps).fetchone()
    database.execute("alter table costcast.runs add constraint fussy check (version <> 'next')")
    change(snapshot, "update data.history set value = 1; update data.runs set version = 'next'")
    with pytest.raises(PublishError, match="fussy"):
        write(snapshot)
    assert database.execute(stamps).fetchone() == before
    change(snapshot, "update data.runs set version = (select version from data.publication)")
    database.execute("truncate costcast.series")
    write(snapshot)
    history, runs = database.execute(stamps).fetchone()
    assert (history != before[0], runs) == (True, before[1])
    assert value(database, "select count(*) from costcast.series") == 8


@pytest.mark.parametrize(
    "theirs",
    ["table series as select 'mine'", "function price_at(text, text) returns int language sql as 'select 1'"],
)
def test_what_it_did_not_make_is_not_touched(snapshot, database, theirs):
    database.execute(f"create {theirs}")
    with pytest.raises(PublishError, match="that Costcast did not make"):
        write(snapshot, schema="public")
    assert value(database, "select to_regclass('history')") is None


def test_neither_another_project_nor_a_table_made_in_the_place_of_ours_is_overwritten(snapshot, database):
    write(snapshot, series=["cement"])
    with pytest.raises(PublishError, match="the project 'prices' publishes there"):
        write(snapshot, project="other")
    database.execute("drop table costcast.history; create table costcast.history as select 'mine' as series")
    with pytest.raises(PublishError, match="history that Costcast did not make"):
        write(snapshot)


def test_a_filter_added_later_takes_the_other_series_out(snapshot, database):
    write(snapshot)
    write(snapshot, series=["cem*"])
    for (table,) in database.execute(
        "select tablename from pg_tables where schemaname = 'costcast'"
    ).fetchall():
        assert not value(
            database, f"select count(*) from costcast.{table} as t where t::text ~* 'rebar|glass'"
        )
    assert value(database, "select costcast.escalation('cement', '2024-01', '2025-06', '2025-03-01')") > 0


def test_a_target_that_is_down_makes_the_run_partial_until_it_is_back(
    project, database, postgres, invoke, site
):
    project.write(walks("steel"))
    site.routes["/hook"] = "ok"
    project.configure(
        f'{TARGET}[[publish]]\nkind = "csv"\npath = "out"\n[alerts]\nurls = ["json://{site.address}/hook"]'
    )
    name = database.info.dbname
    with postgres.connect("postgres") as admin:
        admin.execute(f"alter database {name} allow_connections false")
        printed = invoke("run", "-C", project.root, "--as-of", "2025-01-20", status=3)
        admin.execute(f"alter database {name} allow_connections true")
    assert "not currently accepting connections" in project.alerts("publish")[0]
    assert b"PostgreSQL schema costcast" in site.requests[-1].body
    assert '"partial"' in (project.root / "out/runs.csv").read_text()
    stored = b"".join(path.read_bytes() for path in project.root.rglob("*") if path.is_file())
    shown = stored + f"{printed} {site.requests}".encode()
    assert not re.search(b"%b|p%%40ss" % re.escape(PASSWORD.encode()), shown)

    invoke("run", "-C", project.root, "--as-of", "2025-01-21")
    assert value(database, "select count(*) from costcast.forecasts") == 6
    assert value(database, "select count(*) from costcast.alerts where resolved_at is null") == 0
