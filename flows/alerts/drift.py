"""Checks on the forecasts: actuals against what was published, the models' inputs, and the outlook."""

from collections.abc import Iterator, Mapping
from datetime import date
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from cfmodels.drift import WINDOW, Record, judge
from flows.alerts.ledger import Finding, reconcile
from flows.run import Run
from flows.wording import command, figure, period_text


def check_drift(run: Run, since: int, touched: set[str]) -> None:
    """Judge what has arrived since a run, and queue a retrain where the models have drifted."""
    catalog = {one["series"]: one for one in run.db.records("derived.catalog")}
    wanted = pd.DataFrame({"series": pd.array(sorted(touched), "str")})
    track = run.db.frame("alerts.track", since=since, wanted=wanted)
    errors = [found for name, rows in track.groupby("series") for found in _errors(catalog[str(name)], rows)]
    gone = {one["subject"] for one in run.db.records("alerts.open")} - set(catalog)
    new = reconcile(run, ["shock", "bias", "volatility"], errors, touched | gone)
    new += _check_inputs(run, catalog, touched | gone)
    outlooks = run.db.records("alerts.outlooks", since=since)
    moved = {one["series"] for one in outlooks if one["is_new"]}
    reconcile(run, ["outlook"], _moves(run, outlooks), moved | gone)
    reconcile(run, ["threshold"], _crossings(run, outlooks))
    for finding in new:
        run.db.run("forecasts.request_retrain", series=finding.subject, reason=finding.kind, run_id=run.id)


def _errors(series: Mapping[str, Any], rows: pd.DataFrame) -> Iterator[Finding]:
    record = Record(*(rows[column].to_numpy() for column in Record._fields))
    verdict, name = judge(record), series["series"]
    unit = f" {series['unit']}" if series["unit"] else ""
    explain = command("explain", name)
    is_fresh = (rows["is_new"] | (rows["origin"] == rows["origin"].iloc[-1])).to_numpy()
    if (is_shock := verdict.is_shock & is_fresh).any():
        row = rows.iloc[np.abs(verdict.surprise * is_shock).argmax()]
        message = (
            f"{name} came in at {figure(row['actual'])}{unit} for {period_text(row['period'], series['step'])}, "
            f"{row['actual'] / row['p50'] - 1:+.1%} from the expected {figure(row['p50'])} (80% range "
            f"{figure(row['p10'])} to {figure(row['p90'])}). Check the figure at its source, then reprice open "
            f"estimates; see {explain}."
        )
        yield Finding("shock", name, "critical", message)
    if side := verdict.bias[-1]:
        latest = rows.tail(6)
        message = (
            f"{name} keeps coming in {'above' if side > 0 else 'below'} its forecasts: by "
            f"{(latest['actual'] / latest['p50'] - 1).mean():+.1%} on average over its last {len(latest)} values, "
            f"lately {figure(record.actual[-1])}{unit} against {figure(record.p50[-1])}. A new trend may have "
            f"begun, so review open estimates; see {explain}."
        )
        yield Finding("bias", name, "warning", message)
    if verdict.is_volatile[-1]:
        latest = rows.tail(WINDOW)
        outside = (~latest["actual"].between(latest["p10"], latest["p90"])).sum()
        message = (
            f"{name} moves more than its ranges allow: {outside} of its last {len(latest)} values fell outside the "
            f"80% range, where {0.2 * len(latest):.0f} were expected. Carry a wider allowance; see {explain}."
        )
        yield Finding("volatility", name, "warning", message)


def _check_inputs(run: Run, catalog: Mapping[str, Mapping[str, Any]], touched: set[str]) -> list[Finding]:
    """Only periods that have arrived since the last check count, so a first load replays nothing."""
    seen = run.mark("inputs") or {}
    families = {name: (name, *one.others) for name, one in run.settings.series.items() if one.others}
    subjects = {name for name, family in families.items() if touched.intersection(family)}
    findings = []
    for name, rows in groupby(run.db.records("alerts.watched_details"), itemgetter("series")):
        fresh = [
            one for one in rows if one["period"].isoformat() > seen.get(one["term"], date.max.isoformat())
        ]
        if fresh:
            worst = max(fresh, key=lambda one: (one["kind"] == "parting", _excess(one)))
            findings.append(Finding("inputs", name, "warning", _describe_input(worst)))
    watched = {name for family in families.values() for name in family} & set(catalog)
    run.set_mark("inputs", {name: catalog[name]["last_period"].isoformat() for name in watched})
    # An alert stands until its own series has a new value, however the inputs' releases are spread.
    advanced = {
        name for name in subjects & watched if catalog[name]["last_period"].isoformat() != seen.get(name)
    }
    return reconcile(run, ["inputs"], findings, advanced | (touched - set(families)))


def _excess(row: Mapping[str, Any]) -> float:
    return max(row["low"] - row["value"], row["value"] - row["high"]) / (row["high"] - row["low"] or 1)


def _describe_input(row: Mapping[str, Any]) -> str:
    name, period = row["series"], period_text(row["period"], row["step"])
    if row["kind"] == "parting":
        return (
            f"{name} has parted from its raw materials: it moved {row['value']:+.1f}% in {period}, where they "
            f"implied {row['y']:+.1f}% (normally {row['low']:+.1f}% to {row['high']:+.1f}%). Ask suppliers whether "
            f"the specification, the tax or their margin changed; see {command('explain', name)}."
        )
    return (
        f"{name}: its input {row['term']} has left the range that the {row['model'].upper()} was trained on, with "
        f"{row['value']:.4g} in {period} against {row['low']:.4g} to {row['high']:.4g}. That model is extrapolating, "
        f"so treat its answers with care; see {command('explain', name)}."
    )


def _moves(run: Run, outlooks: list[dict[str, Any]]) -> Iterator[Finding]:
    for one in outlooks:
        change = one["p50"] / one["was"] - 1 if one["is_new"] and one["was"] else 0
        if 100 * abs(change) > run.settings.alerts.outlook_pct:
            message = (
                f"{one['series']}: the forecast for {period_text(one['period'], one['step'])} moved {change:+.1%}, from "
                f"{figure(one['was'])} to {figure(one['p50'])}. Rerun `costcast basket` on budgets that use it."
            )
            yield Finding("outlook", one["series"], "warning", message)


def _crossings(run: Run, outlooks: list[dict[str, Any]]) -> Iterator[Finding]:
    for one in outlooks:
        limits = run.settings.of(one["series"])
        for side, limit, sign in (("above", limits.alert_above, 1), ("below", limits.alert_below, -1)):
            if limit is not None and sign * (one["p50"] - limit) > 0:
                message = (
                    f"{one['series']}: the forecast for {period_text(one['period'], one['step'])} is "
                    f"{figure(one['p50'])}, {side} your threshold of {figure(limit)}. Review budgets and orders."
                )
                yield Finding("threshold", one["series"], "warning", message)
