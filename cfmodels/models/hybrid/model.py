"""The hybrid as a member. Its libraries are imported only by the steps that need them."""

import numpy as np

from cfmodels.editions import Edition, edition_for, shipped
from cfmodels.forecaster import MEDIAN, Forecast, Learned, Request, Skip, Training
from cfmodels.models.hybrid import network
from cfmodels.models.hybrid.inputs import MIN_MONTHS, Inputs, gather, obstacle, without
from cfmodels.models.pooled.late import catch_up
from cfmodels.models.pooled.signals import Signals, signals_of
from cfmodels.models.ranges import to_prices
from cfmodels.series import Floats, Series

ADAPTATION_MONTHS = 36  # of past forecasts, before the network is adapted at all
ADAPTATION_EXAMPLES = 1000
ADAPTATION_HORIZONS = np.array([1, 3, 6, 12, 24])
RELATED = 0.1  # the assumed correlation between two series' errors
OVERLAP = 6  # months of examples that count as one


class Hybrid:
    name = "hybrid"

    def applies(self, series: Series) -> bool:
        return series.step == 1

    def train(self, request: Request, shared: Learned | None) -> Training:
        """Adapts the network to every monthly price of the panel, whichever the request names."""
        if shared is None:
            edition = edition_for(request.panel.values(), 1)
            head = _adapt(signals_of(request.panel, 1), edition) if edition.name else {}
            shared = Learned({"edition": edition.name}, head)
        return Training({name: Learned() for name in request.names}, shared)

    def forecast(self, request: Request, training: Training) -> dict[str, Forecast | Skip]:
        if not request.names:
            return {}
        edition = edition_for(request.panel.values(), 1)
        if not edition.name:
            too_early = f"its first pretrained network is for origins from {shipped()[0].name}"
            return dict.fromkeys(request.names, Skip(too_early))
        from cfmodels.models.hybrid.decomposition import decompose
        from cfmodels.models.hybrid.details import details

        weights = edition.part("hybrid")
        if training.shared.settings["edition"] == edition.name:
            weights |= training.shared.arrays
        signals = signals_of(request.panel, 1)
        regularity = signals.regularity[signals.table.last_places(request.names)]
        results: dict[str, Forecast | Skip] = {}
        for series, regular in zip(request.series, regularity, strict=True):
            inside = series.months[-len(series.recent) :] >= signals.table.start
            if reason := obstacle(series.recent[inside], regular):
                results[series.name] = Skip(reason)
        served, rough = [s for s in request.series if s.name not in results], set(request.roughly)
        found = request.each(decompose, {s.name: (s.recent,) for s in served if s.name not in rough})
        results |= {name: part for name, part in found.items() if isinstance(part, Skip)}
        parts = {s.name: part for s in served if not isinstance(part := found.get(s.name), Skip)}
        if not parts:
            return results
        at = signals.table.last_places(list(parts))
        inputs = gather(signals, at, np.arange(1, request.horizon + 1), list(parts.values()))
        changes, size = network.predict(weights, inputs), signals.size[at]
        reasons = _reasons(weights, inputs, changes[..., MEDIAN]) if request.wants_details else {}
        forecasts = {
            name: Forecast(
                to_prices(request.panel[name], size[row] * changes[row]),
                details=details(request.panel[name], part, edition.name)
                if part and request.wants_details
                else (),
                reasons={reason: size[row] * values[row] for reason, values in reasons.items()},
            )
            for row, (name, part) in enumerate(parts.items())
        }
        return results | catch_up(signals, forecasts)


def _adapt(signals: Signals, edition: Edition) -> dict[str, Floats]:
    """On a sample of the project's past, without decompositions: the network also learned to do without."""
    table = signals.table
    is_example = table.is_observed & table.is_target & (signals.move_count >= 2) & (signals.regularity < 0.5)
    is_example &= table.is_observed.cumsum(axis=0) >= MIN_MONTHS
    rows, columns = np.nonzero(is_example[:-1] & table.is_observed[1:])
    months, count = len(set(rows)), len(set(columns))
    if months < ADAPTATION_MONTHS:
        return {}
    from cfmodels.models.hybrid.gru import adapt

    chosen = np.random.default_rng(0).permutation(len(rows))[:ADAPTATION_EXAMPLES]
    at = rows[chosen], columns[chosen]
    examples = gather(signals, at, ADAPTATION_HORIZONS, [None] * len(chosen))
    outcomes = table.outcomes(ADAPTATION_HORIZONS, at) / signals.size[at][:, None]
    evidence = months / OVERLAP * count / (1 + RELATED * count)
    return adapt(edition.part("hybrid"), examples, outcomes, evidence)


def _reasons(weights: network.Weights, inputs: Inputs, median: Floats) -> dict[str, Floats]:
    """What the median loses as each reason's inputs are taken away in turn. The trend is what is left."""
    reasons = {}
    for reason in ("related prices", "season", "momentum"):
        inputs = without(inputs, reason)
        before, median = median, network.predict(weights, inputs)[..., MEDIAN]
        reasons[reason] = before - median
    return reasons | {"trend": median}
