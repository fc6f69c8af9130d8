"""The pooled model as a member: fitted at a few horizons, and interpolated between them."""

import numpy as np

from cfmodels.editions import Edition, edition_for
from cfmodels.forecaster import MEDIAN, Forecast, Learned, Request, Skip, Training
from cfmodels.models.pooled import regression
from cfmodels.models.pooled.bounds import bounded, whole_years
from cfmodels.models.pooled.late import catch_up
from cfmodels.models.pooled.regression import PLAIN, Fit, Penalties
from cfmodels.models.pooled.signals import (
    CENTRE_NAMES,
    CENTRE_REASONS,
    UNCHANGED,
    Signals,
    View,
    signals_of,
    to_reasons,
)
from cfmodels.models.pooled.table import CONTEXT, Table
from cfmodels.models.ranges import interpolation, to_prices
from cfmodels.series import Series

KNOTS = {1: (1, 2, 3, 6, 9, 12, 18, 24, 36), 3: (1, 2, 4, 8, 12), 12: (1, 2, 3)}  # periods, by step
MINIMUM_PERIODS = 4
WARM_UP = 4  # changes that a series has seen before it gives examples
EXAMPLE_SERIES = 150
RELATED = 0.03  # the assumed correlation between two series' errors
# An edition's prior counts as this many independent errors. A project's own past says much about its
# seasons and its leaders, and little about its next trend.
OWN_TERMS = np.isin(CENTRE_NAMES, ["autocorrelation", "season", "leaders_change", "leaders_momentum"])
OWN_PENALTY, CENTRE_PENALTY, SPREAD_PENALTY, SHAPE_PENALTY = 40.0, 150.0, 200.0, 600.0
PLAIN_PENALTY = 20.0


class Pooled:
    name = "pooled"

    def applies(self, series: Series) -> bool:
        return True

    def train(self, request: Request, shared: Learned | None) -> Training:
        """Learns from every target of the panel, whichever the request names."""
        settings, arrays = (dict(shared.settings), dict(shared.arrays)) if shared else ({}, {})
        for step in sorted({series.step for series in request.series}):
            if f"edition/{step}" not in settings:
                edition = edition_for(request.panel.values(), step)
                fits = _fit(signals_of(request.panel, step), edition)
                settings[f"edition/{step}"] = edition.name
                arrays |= {f"{part}/{step}": values for part, values in fits._asdict().items()}
        return Training({name: Learned() for name in request.names}, Learned(settings, arrays))

    def forecast(self, request: Request, training: Training) -> dict[str, Forecast | Skip]:
        results: dict[str, Forecast | Skip] = {}
        for step in sorted({series.step for series in request.series}):
            signals, edition = signals_of(request.panel, step), edition_for(request.panel.values(), step)
            fits = Fit(*(training.shared.arrays[f"{part}/{step}"] for part in Fit._fields))
            if training.shared.settings[f"edition/{step}"] != edition.name:
                fits = _fit(signals, edition)
            own = [series for series in request.series if series.step == step]
            skips = {series.name: skip for series in own if (skip := _refusal(series, signals.table))}
            if served := [series for series in own if series.name not in skips]:
                results |= catch_up(
                    signals, _forecast(signals, fits, served, served[0].steps(request.horizon))
                )
            results |= skips
        return results


def _refusal(series: Series, table: Table) -> Skip | None:
    changes = np.diff(np.log(series.values[series.months >= table.start]))
    if np.count_nonzero(~np.isnan(changes)) < MINIMUM_PERIODS - 1:
        return Skip(f"needs at least {MINIMUM_PERIODS} periods among the project's last {CONTEXT}")
    if not (np.abs(changes) > UNCHANGED).any():
        return Skip("needs a price that has changed")
    return None


def _fit(signals: Signals, edition: Edition) -> Fit:
    """A row for each knot. Overlapping examples, and related series', count for less."""
    table, knots = signals.table, np.array(KNOTS[signals.table.step])
    is_example = table.is_observed & (signals.move_count >= WARM_UP) & (signals.regularity < 0.5)
    is_example &= np.isin(np.arange(len(table.names)), table.sample(EXAMPLE_SERIES, table.is_target))
    rows, columns = np.nonzero(is_example)
    view, outcomes = signals.view(knots, (rows, columns)), table.outcomes(knots, (rows, columns))
    priors = edition.part(f"pooled/{table.step}")
    fits = []
    for index, periods in enumerate(knots):
        prior = Fit(*(priors[part][index] for part in Fit._fields)) if priors else PLAIN
        centre = np.where(OWN_TERMS, OWN_PENALTY * periods**0.5, CENTRE_PENALTY * periods)
        counts = (centre, SPREAD_PENALTY, SHAPE_PENALTY) if priors else (PLAIN_PENALTY,) * 3
        has_moved = np.abs(outcomes[:, index]) > UNCHANGED
        overlap = periods * (1 + RELATED * (len(set(columns[has_moved])) - 1))
        examples = View(*(field[has_moved, index] for field in view))
        penalties = Penalties(*(overlap * count for count in counts))
        fits.append(regression.fit(examples, outcomes[has_moved, index], prior, penalties))
    return Fit(*map(np.array, zip(*fits, strict=True)))


def _forecast(signals: Signals, fits: Fit, served: list[Series], steps: int) -> dict[str, Forecast]:
    horizons = whole_years(steps, signals.table.step)
    shares = interpolation(horizons, KNOTS[signals.table.step])
    fits = Fit(*(shares @ part for part in fits))
    view = signals.view(horizons, at := signals.table.last_places([series.name for series in served]))
    changes = bounded(signals.table, at, regression.predict(view, fits))[:, :steps]
    reasons = to_reasons(
        regression.contributions(view, fits)[:, :steps], CENTRE_REASONS, changes[..., MEDIAN]
    )
    return {
        series.name: Forecast(
            to_prices(series, changes[row]), reasons={k: v[row] for k, v in reasons.items()}
        )
        for row, series in enumerate(served)
    }
