"""A series' inputs, indicators and drivers on its own calendar, with their futures and their uncertainty."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cfmodels.forecaster import (
    LEVELS,
    MEDIAN,
    Detail,
    Forecast,
    Learned,
    NotApplicableError,
    Request,
    Skip,
    Training,
)
from cfmodels.models.ranges import NORMAL_SCORES, VOLATILITY_WINDOW, lognormal_quantiles
from cfmodels.series import Floats, Panel, Series, month_text

STALE_MONTHS = 12  # a series that is further behind than this, and than two of its periods, has ended
GROWTH_DAMPING = 0.9  # the share of an indicator's unusual growth that is left after a month
WATCHED_PERIODS = 6  # how far back the rows for the drift alerts go

Rows = NDArray[np.intp]
Response = Callable[[Floats], Floats]
"""A model: from a stack of tables like `Aligned.centre` to the target's log growth since its last period."""


class Link(NamedTuple):
    """How a related series enters a model. It is fixed at training and stored as a JSON list."""

    name: str
    is_logged: bool
    is_indicator: bool = False  # judged by its change on a year before, which has no seasons
    delay: int = 0  # months from the end of a period until it counts as published

    def readable(self, change: Floats | float) -> Floats:
        """A change in percent, or in the series' own unit if it is not always positive."""
        return np.asarray(100 * np.expm1(change) if self.is_logged else change)

    @property
    def unit(self) -> str:
        span = "a year" if self.is_indicator else "a period"
        return f"{'%' if self.is_logged else ' units'} in {span}"


def stored_links(learned: Learned) -> list[Link]:
    return [Link(*row) for row in learned.settings["links"]]


@dataclass(frozen=True, eq=False)
class Aligned:
    """A row for each period of the target and of its forecast, a column for each link."""

    centre: Floats  # in logs where the link says so; NaN before the series starts and in its gaps
    spread: Floats  # the standard deviation of `centre`, zero where it is published
    published: NDArray[np.int64]  # the first row that needs more than the published values


@dataclass(frozen=True, eq=False)
class Related:
    """A target with all that a driven model may use for it. It is small enough to send to a worker."""

    target: Series
    panel: Panel
    expected: Mapping[str, Forecast]
    steps: int
    changes: Mapping[str, float] = field(default_factory=dict)  # a scenario: lasting shares, by series

    @classmethod
    def of(cls, request: Request, name: str) -> "Related":
        """The calendar starts a year before the target, so that indicators have yearly changes at once."""
        target = request.panel[name]
        lead_in = (12 // target.step, 0)
        values, is_imputed = (
            np.pad(target.values, lead_in, constant_values=np.nan),
            np.pad(target.is_imputed, lead_in),
        )
        return cls(
            replace(target, start=target.start - 12, values=values, is_imputed=is_imputed),
            {other: request.panel[other] for other in target.related if other in request.panel},
            {other: request.expected[other] for other in target.related if other in request.expected},
            target.steps(request.horizon),
        )

    def links(self, names: Sequence[str], *, indicators: bool = False) -> tuple[list[Link], dict[str, str]]:
        """The series that can be used, and the reason for each that cannot.

        An indicator takes the shortest publication delay that explains what is missing today.
        """
        links, dropped = [], {}
        for name in dict.fromkeys(names):
            series = self.panel.get(name)
            if series is None:
                dropped[name] = "has no published values"
                continue
            behind = (self.target.end + self.target.step) - (series.end + series.step)
            if name == self.target.name:
                dropped[name] = "is the series itself"
            elif behind > max(STALE_MONTHS, 2 * series.step):
                dropped[name] = f"ended in {month_text(series.end)}"
            else:
                delay = max(0, behind - series.step + 1) if indicators else 0
                links.append(Link(name, bool(np.nanmin(series.values) > 0), indicators, delay))
        return links, dropped

    def align(self, links: Sequence[Link]) -> Aligned:
        """Give each period the newest value published by its end, or the mean of a faster series in it."""
        target = self.target
        rows = len(target.values) + self.steps
        ends = target.start + target.step * np.arange(1, rows + 1)
        centre, spread = np.full((rows, len(links)), np.nan), np.zeros((rows, len(links)))
        published = np.zeros(len(links), np.int64)
        for column, link in enumerate(links):
            if (series := self.panel.get(link.name)) is None:
                continue
            parts = ends[:, None] - np.arange(0, target.step, series.step) - link.delay
            index = (parts - series.start) // series.step - 1
            values, deviations = _extend(series, self.expected.get(link.name), link, index.max() + 1)
            centre[:, column] = np.where(index < 0, np.nan, values[index.clip(0)]).mean(axis=1)
            spread[:, column] = deviations[index.clip(0)].mean(axis=1)
            published[column] = np.searchsorted(index[:, 0], len(series.values))
            if share := self.changes.get(link.name):
                changed = centre[len(target.values) + link.delay // target.step :, column]
                changed += np.log1p(share) if link.is_logged else share * np.abs(changed)
        return Aligned(centre, spread, published)

    def history(self, links: Sequence[Link]) -> Floats:
        """The published values alone, a row for each period of the target."""
        aligned, count = self.align(links), len(self.target.values)
        return np.where(np.arange(count)[:, None] < aligned.published, aligned.centre[:count], np.nan)

    def moves(self, links: Sequence[Link], levels: Floats) -> Floats:
        """Each column's change on the period before, or an indicator's on the year before."""
        moves = np.full_like(levels, np.nan)
        for column, link in enumerate(links):
            lag = 12 // self.target.step if link.is_indicator else 1
            moves[..., lag:, column] = levels[..., lag:, column] - levels[..., :-lag, column]
        return moves

    def forecast(self, respond: Response, learned: Learned, details: Sequence[Detail]) -> Forecast:
        """The last value moved by a model's response, uncertain by its own error and by what it runs on."""
        links = stored_links(learned)
        needed = [link.name for link in links if not link.is_indicator]
        if gone := self.links(needed)[1]:
            raise NotApplicableError(_list_reasons(gone))
        aligned = replace(self, changes={}).align(links)
        growth, input_variance = propagate(respond, aligned, learned.arrays["correlation"])
        if self.changes:  # a scenario moves the whole range, and keeps its width
            growth = respond(self.align(links).centre[None])[0]
        spread = np.sqrt(input_variance + learned.settings["spread"] ** 2 * np.arange(1, self.steps + 1))
        held = ", ".join(name for name in needed if name not in self.expected)
        note = f"held at the last value, for want of a forecast: {held}" if held else None
        unmoved, last = aligned.centre.copy(), len(self.target.values) - 1
        columns = [not link.is_indicator for link in links]
        unmoved[last:, columns] = unmoved[last, columns]
        reasons = {"inputs": growth - respond(unmoved[None])[0]}
        quantiles = lognormal_quantiles(np.log(self.target.values[-1]) + growth, spread)
        return Forecast(quantiles, note, details, reasons)

    def details(self, learned: Learned) -> list[Detail]:
        """What the training recorded, then the newest published moves beside the range that it saw."""
        links, seen = stored_links(learned), learned.arrays["seen"]
        moves, months = self.moves(links, self.history(links)), self.target.months
        rows = [Detail(*row) for row in learned.settings["details"]]
        rows += [Detail("dropped", name, note=reason) for name, reason in learned.settings["dropped"].items()]
        for link, column, bounds in zip(links, moves.T, seen.T, strict=True):
            low, high = link.readable(bounds).tolist()
            for row in np.flatnonzero(np.isfinite(column))[-WATCHED_PERIODS:]:
                value, period = float(link.readable(column[row])), int(months[row])
                rows.append(
                    Detail(
                        "input_range", link.name, value, period, low=low, high=high, note=link.unit.strip()
                    )
                )
        return rows


def forecast_each(
    function: Callable[[Related, Learned, bool], Forecast], request: Request, training: Training
) -> dict[str, Forecast | Skip]:
    arguments = {
        name: (Related.of(request, name), training.by_series[name], request.wants_details)
        for name in request.names
    }
    return request.each(function, arguments)


def all_dropped_error(kind: str, dropped: Mapping[str, str]) -> NotApplicableError:
    return NotApplicableError(f"no {kind} is left: {_list_reasons(dropped)}")


def _list_reasons(reasons: Mapping[str, str]) -> str:
    return "; ".join(f"{name} {reason}" for name, reason in reasons.items())


def _extend(series: Series, expected: Forecast | None, link: Link, length: int) -> tuple[Floats, Floats]:
    """The values, then their forecast, then the last of those held with a random walk's growing spread."""

    def scaled(values: Floats) -> Floats:
        return np.log(np.where(values > 0, values, np.nan)) if link.is_logged else values

    past = scaled(series.values)
    future = scaled(expected.quantiles) if expected else np.empty((0, len(LEVELS)))
    values = np.concatenate([past, future[:, MEDIAN]])
    width = np.nan_to_num(future[:, -2] - future[:, 1]) / (NORMAL_SCORES[-2] - NORMAL_SCORES[1])
    deviations = np.concatenate([np.zeros(len(past)), width])
    held = np.arange(1, length - len(values) + 1)
    changes = np.diff(past[-VOLATILITY_WINDOW - 1 :])
    variance = np.nansum(changes**2) / max(np.isfinite(changes).sum(), 1)
    beyond = (
        _seasonal_projection(values, series.step, len(held))
        if link.is_indicator
        else np.full(len(held), values[-1])
    )
    return np.append(values, beyond), np.append(deviations, np.sqrt(deviations[-1] ** 2 + variance * held))


def _seasonal_projection(values: Floats, step: int, count: int) -> Floats:
    """Repeat the last year at a growth that fades to the usual one.

    Holding a seasonal or growing indicator still would read as a boom or a slump on the year before.
    """
    year = 12 // step
    growth = (values[year:] - values[:-year])[-VOLATILITY_WINDOW:]
    growth = growth[np.isfinite(growth)]
    if not len(growth):
        return np.full(count, values[-1])
    ahead = growth.mean() + (growth[-1] - growth.mean()) * GROWTH_DAMPING ** (step * np.arange(1, count + 1))
    path = values[-year:].tolist()
    for change in ahead:
        path.append(path[-year] + change)
    return np.array(path[year:])


def change_correlations(levels: Floats) -> Floats:
    """The correlations of the columns' changes. A missing change counts as an average one."""
    changes = np.diff(levels, axis=0)
    centred = np.nan_to_num(changes - np.nanmean(changes, axis=0))
    unit = centred / np.linalg.norm(centred, axis=0).clip(1e-12)
    return unit.T @ unit


def propagate(respond: Response, aligned: Aligned, correlation: Floats) -> tuple[Floats, Floats]:
    """A model's path on the related series' medians, and the variance that their uncertainty adds to it.

    Every column is moved up and down by its spread in turn, and the effects add up as far as the columns
    move together.
    """
    count = len(correlation)
    shifts = np.eye(count)[:, None, :] * aligned.spread
    paths = respond(aligned.centre + np.concatenate([np.zeros_like(shifts[:1]), shifts, -shifts]))
    effects = (paths[1 : count + 1] - paths[count + 1 :]) / 2
    return paths[0], np.einsum("it,ij,jt->t", effects, correlation, effects).clip(0)
