"""Naming the stored values that look like mistakes: in the view `outliers`, in notes and in alerts."""

from collections.abc import Iterator
from datetime import date, datetime
from itertools import groupby
from operator import itemgetter

import numpy as np
import pyarrow as pa

from cfingest.outliers import ends_in_jump, find_spikes, find_stray, find_wild_quotes
from cfmodels.series import first_day
from cfreport.wording import command, figure, listing, period_text
from flows.alerts.grouping import Problem, close, group, keep_current
from flows.modelling.calendar import LaidOut, lay_out
from flows.modelling.session import history_of
from flows.project.run import Run
from warehouse.derived import (
    CatalogEntry,
    Outlier,
    known_values,
    read_catalog,
    replace_outliers,
    stored_outliers,
)

LEFT_OUT = ("spike", "quote")  # the kinds that models do not lean on
RECENT_DAYS = 366  # an alert stays open for as long as its spike is this near its series' end


def check_outliers(run: Run) -> None:
    catalog = {entry["series"]: entry for entry in read_catalog(run.db)}
    known = {(row["series"], row["period"], row["value"], row["kind"]) for row in stored_outliers(run.db)}
    found = [row for laid in lay_out(known_values(run.db), catalog) for row in _odd_values(laid, catalog)]
    found = sorted([*found, *_odd_quotes(run, catalog)], key=itemgetter("series", "period"))
    columns = {name: [row.get(name) for row in found] for name in Outlier.__annotations__}
    replace_outliers(run.db, given=pa.table(columns))

    spikes = [row for row in found if row["kind"] in LEFT_OUT]
    new = [row for row in spikes if (row["series"], row["period"], row["value"], row["kind"]) not in known]
    names = {row["series"] for row in new}
    close(run, ["outlier"], names)
    named = [
        row
        for row in spikes
        if row["series"] in names
        or (catalog[row["series"]]["last_period"] - row["period"]).days < RECENT_DAYS
    ]
    problems = [_problem(list(rows), catalog[name]) for name, rows in groupby(named, itemgetter("series"))]
    keep_current(run, ["outlier"], group(problems))


def _odd_values(laid: LaidOut, catalog: dict[str, CatalogEntry]) -> Iterator[Outlier]:
    if laid.cumulative:
        return
    values, is_price = laid.values, catalog[laid.name]["role"] == "price"
    odd = [(position, "spike") for position in np.flatnonzero(find_spikes(values, 12 // laid.step)).tolist()]
    if ends_in_jump(values):
        odd.append((len(values) - 1, "jump"))
    if is_price and (stray := find_stray(values)) is not None:
        odd.append((stray, "stray"))
    for position, kind in odd:
        period = first_day(laid.start + position * laid.step)
        yield _outlier(laid.name, period, values[position], kind, laid.step)


def _odd_quotes(run: Run, catalog: dict[str, CatalogEntry]) -> Iterator[Outlier]:
    for name, quotes in history_of(run).quotes.at(datetime.max).items():
        if name in catalog and catalog[name]["role"] == "price":
            for position in np.flatnonzero(find_wild_quotes(quotes.values)):
                yield _outlier(name, quotes.days[position].item(), quotes.values[position], "quote", "day")


def _outlier(name: str, period: date, value: float, kind: str, step: int | str) -> Outlier:
    what = "is years from any other" if kind == "stray" else "stands far from its neighbours"
    remark = f"{figure(value)} for {period_text(period, step)} {what}, so check it for a slip"
    return {"series": name, "period": period, "value": float(value), "kind": kind, "remark": remark}


def _problem(spikes: list[Outlier], entry: CatalogEntry) -> Problem:
    newest, *older = reversed(spikes)
    periods = [
        period_text(row["period"], "day" if row["kind"] == "quote" else entry["step"])
        for row in (newest, *older)
    ]
    more = f" The same goes for {listing(periods[1:])}." if older else ""
    retract = command("retract", entry["series"], periods[0], "--reason", "typing mistake")
    message = (
        f"{entry['series']}: {newest['remark']}.{more} It is stored, but forecasts leave it out. "
        f"If it is wrong, correct it in source '{entry['source']}', or withdraw it with {retract}."
    )
    cause = (
        f"have a value for {periods[0]} that stands far from its neighbours; the view outliers lists them. "
        "They are stored, but forecasts leave them out. If they are wrong, correct the source."
    )
    return Problem("outlier", "warning", entry["series"], entry["source"], message, cause)
