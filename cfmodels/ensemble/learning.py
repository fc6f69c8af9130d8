"""From the members' validation to weights and a calibration, using only the errors known at a given time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cfmodels.ensemble import weights as weighting
from cfmodels.ensemble.validation import GRIDS, Validation
from cfmodels.series import Floats

HALF_LIFE = 96  # months after which an error counts half
RELATED = 0.15  # the assumed correlation between two series' errors
CHANCE = 1.5  # the error, in logs, of a range factor that rests on one independent miss
WIDTH_LIMITS = (0.3, 3.0)


class Lesson(NamedTuple):
    project: Floats  # (knot, model)
    widths: Floats  # (knot): the factor on the anchor's range
    by_series: Floats  # (series, knot, model)


def anchored(quantiles: Floats, models: Sequence[str]) -> Floats:
    """From (..., model, level) log quantiles: the pooled member's, or else the median of those present."""
    is_present = ~np.isnan(quantiles[..., 0])
    anchor = np.full_like(quantiles[..., 0, :], np.nan)
    if weighting.ANCHOR in models:
        anchor = quantiles[..., models.index(weighting.ANCHOR), :].copy()
    is_open = np.isnan(anchor[..., 0]) & is_present.any(axis=-1)
    anchor[is_open] = np.nanmedian(quantiles[is_open], axis=-2)
    return anchor


class Learner:
    """Replays the ensemble through the validation, so that its own record is out of sample too."""

    def __init__(self, validation: Validation) -> None:
        self.validation = validation
        bands = np.where(validation.is_chosen[:, None, :, None], validation.bands, np.nan)
        self.centres = bands[..., 1].astype(float)
        self.anchor = anchored(bands, validation.models).astype(float)
        self.prior = weighting.prior(validation.models)
        self.knots = weighting.knot_shares(validation.months_ahead)
        self.periods = validation.ends[..., None] + validation.months_ahead
        self.errors = self._scaled_errors()
        # Forecasts of neighbouring origins and horizons overlap, and so share most of one error.
        independent = np.minimum(1, GRIDS[validation.step].spacing / validation.months_ahead)
        self.worth = self.knots * independent[:, None] / np.maximum(self.knots.sum(axis=0), 1e-9)
        self.bands = np.full_like(self.anchor, np.nan)  # the ensemble's own p10, p50 and p90
        self.misses = np.full((*validation.actual.shape, 2), np.nan)  # in units of each side of the range
        for row in range(len(validation.origins)):
            self._replay(row)

    def final(self, kept: tuple[Floats, Floats] | None = None) -> Lesson:
        """The lesson of every trial. `kept` stands in for the project's weights and widths."""
        return self._learn(len(self.validation.origins), np.full(len(self.validation.names), np.inf), kept)

    def _scaled_errors(self) -> Floats:
        """Errors whose squares add up like absolute errors, each series and horizon on one scale."""
        blend = weighting.mix(
            weighting.shares(self.prior, self.centres, self.anchor, self.validation.models), self.centres
        )
        errors = self.validation.actual[..., None] - np.where(
            np.isnan(self.centres), blend[..., None], self.centres
        )
        scale = (self.anchor[..., 2] - self.anchor[..., 0]) / 3 + 1e-4
        size = np.abs(self.validation.actual - blend) + 0.3 * scale
        return np.nan_to_num(errors / np.sqrt(scale * size)[..., None]).clip(-10, 10)

    def _replay(self, row: int) -> None:
        lesson = self._learn(row, self.validation.ends[row], None)
        anchor = self.anchor[row]
        shares = weighting.shares(
            self.knots @ lesson.by_series, self.centres[row], anchor, self.validation.models
        )
        centre = weighting.mix(shares, self.centres[row])[..., None]
        offsets = anchor - anchor[..., 1:2]
        self.bands[row] = centre + offsets * (self.knots @ lesson.widths)[:, None]
        sides = np.where(offsets[..., ::2] == 0, np.nan, offsets[..., ::2])
        self.misses[row] = (self.validation.actual[row][..., None] - centre) / sides

    def _learn(self, rows: int, until: Floats, kept: tuple[Floats, Floats] | None) -> Lesson:
        """From the first `rows` origins, and each series' actuals up to its month in `until`."""
        is_known = (self.periods[:rows] <= until[:, None]) & ~np.isnan(
            self.validation.actual + self.anchor[..., 1]
        )[:rows]
        age = self.validation.origins[:rows].max(initial=0) - self.validation.origins[:rows]
        weight = is_known * 0.5 ** (age / max(HALF_LIFE, 12 * self.validation.step))[:, None, None]
        count, models = len(self.validation.names), len(self.validation.models)
        errors = self.errors[:rows].transpose(1, 0, 2, 3).reshape(count, rows * len(self.knots), models)
        products = np.zeros((count, len(weighting.KNOTS), models, models))
        for knot, worth in enumerate(self.worth.T):
            each = (weight * worth).transpose(1, 0, 2).reshape(*errors.shape[:2], 1)
            products[:, knot] = (errors * each).transpose(0, 2, 1) @ errors
        discount = 1 / (1 + RELATED * max(is_known.any(axis=(0, 2)).sum() - 1, 0))
        project, widths = kept or (
            weighting.stack(products.sum(axis=0) * discount, self.prior, weighting.PROJECT_PULL),
            np.array([self._width(rows, weight * worth * discount) for worth in self.worth.T]),
        )
        return Lesson(project, widths, weighting.stack(products, project, weighting.SERIES_PULL))

    def _width(self, rows: int, weight: Floats) -> float:
        """The factor that leaves a tenth of the actuals beyond each end, less what chance explains."""
        misses = self.misses[:rows]
        weight = np.broadcast_to(weight[..., None], misses.shape)
        is_used = ~np.isnan(misses) & (weight > 0)
        if not is_used.any():
            return 1.0
        factor = np.quantile(misses[is_used], 0.9, weights=weight[is_used], method="inverted_cdf")
        wanted = np.log(np.clip(factor, *WIDTH_LIMITS))
        doubt = CHANCE / np.sqrt(weight[is_used].sum() / 2)
        return float(np.exp(wanted - np.clip(wanted, -doubt, doubt)))
