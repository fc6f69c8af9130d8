"""The snapshot as a plain DuckDB client sees it, and the manual's queries."""

import os
import re
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from tests.snapshots import ODD_NAME, published

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs" / "sql.md").read_text(encoding="utf-8")
COOKBOOK = re.findall(r"```sql\n(.*?)```", MANUAL, re.DOTALL)
QUANTILES = "p05 p10 p20 p30 p40 p50 p60 p70 p80 p90 p95"
VERSIONS = (
    "series period value available_at source is_estimated is_provisional load_id retracted_at"
    " retraction_reason"
)
PRICING = (
    "job run_id priced_at currency budget base_cost committed p50 p80 p90 chance_over_budget allowance"
    " allowance_left recovered_p50 recovered_p80 net_p50 net_p80 net_p90 currency_p50 currency_p80 notes"
    " bill_sha256 orders_sha256"
)
COLUMNS = {
    "forecasts": f"series period horizon forecast {QUANTILES} unit origin last_price run_id has_skill"
    " is_tested is_fallback is_stale note",
    "model_forecasts": "series period horizon model forecast weight description",
    "forecast_reasons": "series period horizon reason amount",
    "forecast_history": f"series period horizon forecast {QUANTILES} origin last_price run_id published_at"
    " actual is_scored rebase_factor",
    "forecast_paths": "series period path value",
    "history": "series period value status method",
    "observations": VERSIONS,
    "readings": VERSIONS,
    "series": "series title role unit tax_basis frequency period_months source first_period last_period"
    " is_stale note code specification category family follows",
    "suppliers": "material supplier series offset_pct period_count last_period last_price",
    "accuracy": "series model horizon kind n mape skill coverage_80",
    "alerts": "alert_id raised_at kind series severity message resolved_at is_delivered",
    "runs": "run_id command started_at acted_at finished_at status fingerprint settings version message",
    "model_details": "series model kind term value period x y low high note",
    "model_skips": "series model reason is_failure",
    "held_values": "series period value source kind reason",
    "outliers": "series period value kind is_left_out reason",
    "adjustments": "series kind factor successor period adjusted_at",
    "retrains": "series reason requested_at retrained_at",
    "sources": "source kind checked_at succeeded_at changed_at last_period series_count error",
    "publication": "run_id published_at as_of version",
    "jobs": f"{PRICING} error",
    "job_history": PRICING,
    "job_lines": "job line item specification code series clause quantity ordered_quantity base_cost"
    " committed p50 p80 p90 recovered_p50 net_p50 net_p80 net_p90 risk_share",
    "job_changes": "job run_id cause amount",
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return published(tmp_path_factory).root / "published" / "forecasts.duckdb"


@pytest.fixture(scope="module")
def client(path):
    with duckdb.connect(path, read_only=True) as connection:
        yield connection


def one(client, query, *parameters):
    return client.execute(query, parameters).fetchall()[0][0]


def test_views_have_their_pinned_columns_and_are_in_the_manual(client):
    views = client.sql("select view_name from duckdb_views() where not internal").fetchall()
    assert {name: " ".join(client.view(name).columns) for (name,) in views} == COLUMNS
    assert [name for name in COLUMNS if f"\n| `{name}` |" not in MANUAL] == []


@pytest.mark.parametrize("catalog", ["views", "columns", "functions"])
def test_everything_public_has_a_comment(client, catalog):
    query = f"select comment, * from duckdb_{catalog}() where not internal and schema_name = 'main'"
    rows = client.sql(query).fetchall()
    assert len(rows) >= 3
    assert [row for row in rows if not row[0]] == []


@pytest.mark.parametrize("query", COOKBOOK, ids=range(len(COOKBOOK)))
def test_a_cookbook_query_gives_an_answer(client, query):
    assert client.sql(query).fetchall()[0][-1] is not None


def test_escalation_is_the_median_forecast_over_the_actual(client):
    then = one(client, "select value from history where series = ? and period = '2024-06-01'", ODD_NAME)
    ahead = one(client, "select forecast from forecasts where series = ? and period = '2025-09-01'", ODD_NAME)
    assert one(client, "select escalation(?, '2024-06', '2025-09')", ODD_NAME) == pytest.approx(ahead / then)


@pytest.mark.parametrize(
    "period",
    ["'2024-04'", "'2024-4'", "'2024/04'", "'2024-Q2'", "date '2024-04-30'", "timestamp '2024-04-02 10:00'"],
)
def test_a_period_may_be_spelled_in_several_ways(client, period):
    value = one(client, "select value from history where series = 'rebar' and period = '2024-04-01'")
    assert one(client, f"select price_at('rebar', {period})") == value


def test_each_month_of_a_slow_series_has_its_periods_value(client):
    assert one(client, "select escalation('timber', '2024-04', '2024-06')") == 1
    assert one(client, "select escalation('output', 2025, '2025-12')") == 1
    assert one(client, "select escalation('output', 2023, '2024-12')") != 1


@pytest.mark.parametrize(
    "arguments",
    ["'nothing', '2024-01'", "'rebar', '2019-12'", "'rebar', '2026-03'", "'rebar', NULL", "NULL, '2024-01'"]
    + [f"'rebar', '{text}'" for text in ("2024-13", "2024-Q5", "202404", "01/04/2024", "2024-123", "")],
)
def test_escalation_outside_what_is_known_is_an_error(client, arguments):
    with pytest.raises(duckdb.Error, match="no value or forecast"):
        one(client, f"select escalation({arguments}, '2024-06')")


def test_history_as_of_leaves_out_what_came_later(client):
    newest = "select max(period)::varchar from history_as_of(?) where series = 'rebar'"
    assert one(client, newest, "2025-03-19") == "2025-01-01"
    assert one(client, newest, "2025-03-20") == "2025-02-01"


@pytest.mark.slow
def test_duckdb_1_1_reads_every_view_and_macro(path, client):
    old = ROOT / ".venv" / "old-duckdb"
    if not old.is_dir():
        pytest.skip("no old client: pip install --target .venv/old-duckdb duckdb==1.1.3")
    queries = [*(f"from {view}" for view in COLUMNS), *COOKBOOK, "select price_at('timber', '2025-Q2')"]
    queries += [
        "from (select distinct series from forecasts), escalation_details(series, '2024-01', '2025-06')",
        "from series where role = 'price' and escalation(series, '2023-01', '2024-06', '2025-03-01') > 1",
    ]
    script = (
        "import duckdb, sys; client = duckdb.connect(sys.argv[1], read_only=True)\n"
        "print(duckdb.__version__, *(len(client.execute(query).fetchall()) for query in sys.argv[2:]))"
    )
    command, env = [sys.executable, "-c", script, path, *queries], os.environ | {"PYTHONPATH": str(old)}
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
    counts = [str(len(client.sql(query).fetchall())) for query in queries]
    assert done.stdout.split() == ["1.1.3", *counts], done.stderr
