"""What is shown of one series, in the report and by `explain`: its tables and its fan chart."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from cfmodels import registry
from cfmodels.series import month_of
from cfreport.outlook import Outlook, Row, by_series
from cfreport.verdicts import cautions, change, counted, share, standing, trust
from cfreport.wording import figure
from warehouse.queries import Database
from warehouse.report import earlier_forecasts, history_rows, member_rows, outcome_rows, source_rows


class Table(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: Sequence[int] = (0,)  # the columns that hold words, not figures


class Panel(NamedTuple):
    cautions: list[str]
    alerts: list[str]
    trust: list[str]
    source: str
    tables: dict[str, Table]
    chart: dict[str, Any]


def read_panels(db: Database, outlooks: Iterable[Outlook], only: str | None = None) -> Iterator[Panel]:
    history, earlier, members, outcomes = (
        by_series(read(db, only=only))
        for read in (history_rows, earlier_forecasts, member_rows, outcome_rows)
    )
    sources = {source["source"]: source for source in source_rows(db)}
    for outlook in outlooks:
        name, tables = outlook.series, {}
        if outlook.steps:
            tables = {
                "forecast": _forecast(outlook),
                "members": _members(outlook, members[name]),
                "record": _record(outlook),
                "outcomes": _outcomes(outlook, outcomes[name]),
            }
        yield Panel(
            cautions(outlook),
            [alert["message"] for alert in outlook.alerts],
            trust(outlook),
            _source(outlook, sources.get(outlook.source)),
            {key: table for key, table in tables.items() if table.rows},
            {
                "step": outlook.step,
                "unit": outlook.unit or "",
                "history": next(iter(history[name]), None),
                "fan": _fan(outlook),
                "earlier": earlier[name],
            },
        )


def _fan(outlook: Outlook) -> dict[str, Any] | None:
    if not outlook.origin:
        return None
    fan: dict[str, Any] = {
        level: [
            float(f"{price:.6g}") for price in (outlook.base, *(getattr(s, level) for s in outlook.steps))
        ]
        for level in ("p10", "p50", "p80", "p90")
    }
    tested = max((step.horizon for step in outlook.steps if step.is_tested), default=0)
    return fan | {"start": month_of(outlook.origin), "tested": tested}


def _source(outlook: Outlook, source: Row | None) -> str:
    text = f"Source: {outlook.source}. {outlook.frequency.capitalize()}"
    if outlook.tax_basis:
        text += f", tax {outlook.tax_basis}"
    if outlook.last_period:
        text += f", up to {outlook.when(outlook.last_period)}"
    if source and source["succeeded_at"]:
        text += f"; last read on {source['succeeded_at']:%Y-%m-%d}"
    return text + (", and failing since." if source and source["error"] else ".")


def _forecast(outlook: Outlook) -> Table:
    rows = [
        [
            outlook.when(step.period),
            figure(step.p50),
            change(step.p50 / outlook.base),
            f"{figure(step.p10)} to {figure(step.p90)}",
            figure(step.p80),
            standing(step),
        ]
        for step in outlook.milestones
    ]
    return Table("Forecast", ["Period", "P50", "Change", "80% range", "P80", "Record"], rows, (0, 5))


def _members(outlook: Outlook, members: Sequence[Row]) -> Table:
    rows = [
        [
            member["model"],
            registry.member(member["model"]).description,
            share(member["weight"]),
            change(member["forecast"] / outlook.base),
        ]
        for member in members
    ]
    title = f"The models behind {outlook.when(outlook.headline.period)}"
    return Table(title, ["Model", "How it works", "Weight", "It says"], rows, (0, 1))


def _record(outlook: Outlook) -> Table:
    rows = [
        [
            counted(record["months"], "month"),
            counted(record["n"], "backtest") if record["kind"] == "backtest" else f"{record['n']:,} live",
            f"{record['mape']:.1f}%",
            _against_last_price(record["skill"]),
            "" if record["coverage_80"] is None else f"{record['coverage_80']:.0%}",
        ]
        for record in outlook.records
    ]
    columns = ["Ahead", "Checks", "Average miss", "Against the last price", "Inside the 80% range"]
    return Table("Track record", columns, rows, (0, 1))


def _against_last_price(skill: float | None) -> str:
    if skill is None:
        return ""
    return "the same" if abs(skill) < 0.005 else f"{abs(skill):.0%} {'better' if skill > 0 else 'worse'}"


def _outcomes(outlook: Outlook, outcomes: Sequence[Row]) -> Table:
    rows = [
        [
            outlook.when(one["period"]),
            outlook.when(one["origin"]),
            figure(one["forecast"]),
            figure(one["actual"]),
            change(one["actual"] / one["forecast"]),
            one["place"],
        ]
        for one in outcomes
    ]
    columns = ["Period", "Made from", "Forecast", "Actual", "Surprise", "80% range"]
    return Table("Past forecasts against actuals", columns, rows, (0, 1))
