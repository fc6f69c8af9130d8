"""The hybrid as a member. Its libraries are imported only by the steps that need them."""

import numpy as np

from cfmodels.editions import edition_for, shipped
from cfmodels.forecaster import MEDIAN, Forecast, Learned, Request, Skip, Training
from cfmodels.models.hybrid import network
from cfmodels.models.hybrid.adaptation import adapt
from cfmodels.models.hybrid.inputs import REASONS, gather, obstacle
from cfmodels.models.pooled.bounds import bounded, whole_years
from cfmodels.models.pooled.late import catch_up
from cfmodels.models.pooled.signals import signals_of, to_reasons
from cfmodels.models.ranges import to_prices
from cfmodels.series import Series


class Hybrid:
    name = "hybrid"

    def applies(self, series: Series) -> bool:
        return series.step == 1

    def train(self, request: Request, shared: Learned | None) -> Training:
        """Adapts the network to every monthly price of the panel, whichever the request names."""
        return Training({name: Learned() for name in request.names}, shared or _adapted(request))

    def forecast(self, request: Request, training: Training) -> dict[str, Forecast | Skip]:
        if not request.names:
            return {}
        edition = edition_for(request.panel.values(), 1)
        if not edition.name:
            too_early = f"its first pretrained network is for origins from {shipped()[0].name}"
            return dict.fromkeys(request.names, Skip(too_early))
        from cfmodels.models.hybrid.decomposition import decompose
        from cfmodels.models.hybrid.details import details

        is_current = training.shared.settings["edition"] == edition.name
        weights = edition.part("hybrid") | dict((training.shared if is_current else _adapted(request)).arrays)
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
        inputs = gather(signals, at, whole_years(request.horizon, 1), list(parts.values()))
        outputs, size = network.run(weights, inputs), signals.size[at][:, None, None]
        changes = size * network.quantiles(np, outputs.centre, outputs.shape, inputs)
        changes = bounded(signals.table, at, changes)[:, : request.horizon]
        by_term = size * network.to_change(outputs.terms * outputs.coefficients, inputs.moves[..., None])
        reasons = to_reasons(by_term[:, : request.horizon], REASONS, changes[..., MEDIAN])
        forecasts = {
            name: Forecast(
                to_prices(request.panel[name], changes[row]),
                details=details(request.panel[name], part, edition.name)
                if part and request.wants_details
                else (),
                reasons={reason: values[row] for reason, values in reasons.items()},
            )
            for row, (name, part) in enumerate(parts.items())
        }
        return results | catch_up(signals, forecasts)


def _adapted(request: Request) -> Learned:
    edition = edition_for(request.panel.values(), 1)
    changed = adapt(edition.part("hybrid"), signals_of(request.panel, 1)) if edition.name else {}
    return Learned({"edition": edition.name}, changed)
