"""Checks on the forecasts: actuals against what was published, and the forecast a year ahead."""

from collections.abc import Collection, Iterator, Mapping
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from cfmodels.drift import WINDOW, Record, Signals, detect_each
from cfreport.wording import command, figure, period_text
from flows.alerts.families import by_family, subject_of
from flows.alerts.inputs import check_inputs
from flows.alerts.outbox import Condition, reconcile
from flows.project.run import Run
from warehouse.alerts import actuals_with_forecasts, forecast_moves, open_alerts, year_ahead_forecasts
from warehouse.derived import read_catalog
from warehouse.following import family_names, tied_series
from warehouse.forecasts import request_retrain, standing_forecasts

RUN_SHOWN = 4  # values over which a bias is averaged for its message


def check_drift(run: Run, since: int, touched: set[str]) -> None:
    """Judge what has arrived since a run, and queue a retrain where the models have drifted."""
    catalog = {row["series"]: row for row in read_catalog(run.db)}
    standing = {row["series"] for row in standing_forecasts(run.db)}
    standing -= set(tied_series(run.db))  # their quotes are judged against their index instead
    families = dict(family_names(run.db))
    moved = {families[name] for name in touched & families.keys()}
    touched = touched | {name for name, family in families.items() if family in moved}
    unmoved = {subject_of(family) for family in set(families.values()) - moved}
    gone = {row["subject"] for row in open_alerts(run.db)} - standing - unmoved
    wanted = pd.DataFrame({"series": pd.array(sorted(touched & standing & set(catalog)), "str")})
    track = actuals_with_forecasts(run.db, since=since, wanted=wanted)
    errors = sorted(_all_errors(track, catalog), key=attrgetter("subject"))
    drifted = reconcile(run, ["shock", "bias", "volatility"], by_family(errors, families), touched | gone)
    for condition in drifted + check_inputs(run):
        for name in condition.series_names:
            request_retrain(run.db, series=name, reason=condition.kind, run_id=run.id)
    reconcile(run, ["outlook", "threshold"], [*by_family(_moves(run), families), *_crossings(run, catalog)])


def _all_errors(track: pd.DataFrame, catalog: Mapping[str, Mapping[str, Any]]) -> Iterator[Condition]:
    figures, is_fresh = track[list(Record._fields)].to_numpy(float).T, track["is_fresh"].to_numpy()
    rows_of: dict[Any, Any] = track.groupby("series").indices
    for step in {catalog[name]["step"] for name in rows_of}:
        own = {name: rows for name, rows in rows_of.items() if catalog[name]["step"] == step}
        found = detect_each([Record(*figures[:, rows]) for rows in own.values()], 12 // step)
        for (name, rows), signals in zip(own.items(), found, strict=True):
            if (signals.is_shock & is_fresh[rows]).any() or signals.bias[-1] or signals.volatility[-1]:
                yield from _errors(catalog[name], track.iloc[rows], signals)


def _errors(series: Mapping[str, Any], rows: pd.DataFrame, signals: Signals) -> Iterator[Condition]:
    name = series["series"]
    unit = f" {series['unit']}" if series["unit"] else ""
    explain = command("explain", name)
    if (is_shock := signals.is_shock & rows["is_fresh"].to_numpy()).any():
        row = rows.iloc[np.abs(signals.z_score * is_shock).argmax()]
        message = (
            f"{name} came in at {figure(row['actual'])}{unit} for "
            f"{period_text(row['period'], series['step'])}, {row['actual'] / row['p50'] - 1:+.1%} from the "
            f"expected {figure(row['p50'])} (80% range {figure(row['p10'])} to {figure(row['p90'])}). "
            f"Check the figure at its source, then reprice open estimates; see {explain}."
        )
        yield Condition("shock", name, "critical", message)
    if side := signals.bias[-1]:
        latest = rows.dropna().tail(RUN_SHOWN)
        last = latest.iloc[-1]
        message = (
            f"{name} keeps coming in {'above' if side > 0 else 'below'} its forecasts: by "
            f"{(latest['actual'] / latest['p50'] - 1).mean():+.1%} on average over its last {len(latest)} "
            f"values, and at {figure(last['actual'])}{unit} for "
            f"{period_text(last['period'], series['step'])} against the expected {figure(last['p50'])}. "
            f"A new trend may have begun, so review open estimates; see {explain}."
        )
        yield Condition("bias", name, "warning", message)
    if side := signals.volatility[-1]:
        describe = _describe_narrow if side > 0 else _describe_wide
        message = f"{name} {describe(rows.dropna().tail(WINDOW))}; see {explain}."
        yield Condition("volatility", name, "warning" if side > 0 else "info", message)


def _describe_narrow(latest: pd.DataFrame) -> str:
    outside = (~latest["actual"].between(latest["p10"], latest["p90"])).sum()
    return (
        f"moves more than its ranges allow: {outside} of its last {len(latest)} values fell outside the 80% "
        f"range, where {0.2 * len(latest):.0f} were expected. Carry a wider allowance"
    )


def _describe_wide(latest: pd.DataFrame) -> str:
    miss = (latest["actual"] / latest["p50"] - 1).abs().mean()
    reach = ((latest["p90"] - latest["p10"]) / latest["p50"] / 2).mean()
    return (
        f"moves far less than its ranges allow: its last {len(latest)} values missed the forecast by "
        f"{miss:.1%} on average, where the 80% range reached {reach:.1%} either way. Check that its source "
        "still updates it; if so, allowances may be too large"
    )


def _moves(run: Run) -> Iterator[Condition]:
    for row in forecast_moves(run.db):
        change = row["p50"] / row["was"] - 1
        if 100 * abs(change) > run.settings.alerts.outlook_pct:
            message = (
                f"{_forecast_for(row)} moved {change:+.1%}, from {figure(row['was'])} to "
                f"{figure(row['p50'])}. Rerun `costcast basket` on budgets that use it."
            )
            yield Condition("outlook", row["series"], "warning", message)


def _crossings(run: Run, known: Collection[str]) -> Iterator[Condition]:
    for row in year_ahead_forecasts(run.db):
        limits = run.settings.of(row["series"], known)
        for side, limit, sign in (("above", limits.alert_above, 1), ("below", limits.alert_below, -1)):
            if limit is not None and sign * (row["p50"] - limit) > 0:
                message = (
                    f"{_forecast_for(row)} is {figure(row['p50'])}, {side} your threshold of "
                    f"{figure(limit)}. Review budgets and orders."
                )
                yield Condition("threshold", row["series"], "warning", message)


def _forecast_for(row: Mapping[str, Any]) -> str:
    return f"{row['series']}: the forecast for {period_text(row['period'], row['step'])}"
