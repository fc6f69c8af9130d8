"""Which prices the ensemble forecasts, and how every other price gets its forecast from those.

A price that follows an index, and a family's members other than its leader, are kept from the members. Live
runs, backtests and `costcast.forecast` all narrow their request with `Plan.request`, and widen the ensemble's
answer with `Plan.complete`.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import TopologicalSorter

import numpy as np

from cfmodels import ensemble, families, paths
from cfmodels.ensemble import EnsembleForecast
from cfmodels.ensemble.expected import lengthened
from cfmodels.ensemble.running import usable
from cfmodels.following import forecasts as following
from cfmodels.following.carrying import Tie
from cfmodels.following.evidence import find_ties, is_thin
from cfmodels.following.kalman import INFLATION
from cfmodels.following.priors import SUPPLIER, prior_at
from cfmodels.forecaster import Forecast, Forecasts, Request, Skip, Trainings
from cfmodels.models import sparse
from cfmodels.series import Floats, Month, Panel, Series

AMPLE_HISTORY = 120  # periods
LONGEST_SILENCE = 48  # months; a series that ended earlier than this keeps a horizon counted from its own end


@dataclass(frozen=True, eq=False)
class Plan:
    panel: Panel
    ties: dict[str, Tie]  # each after those of its indexes
    members: dict[str, families.Member]  # of families

    @classmethod
    def of(cls, panel: Panel) -> "Plan":
        prices = [series for series in panel.values() if series.is_target]
        stated = {s.name: s.follows for s in prices if s.follows and not why_not_followed(s, panel)}
        free = [series for series in prices if series.name not in stated]
        found = families.find_families([series for series in free if not _is_sparse(series)])
        leaders = [s for s in free if s.name not in found or found[s.name].leader == s.name]
        others = [s for s in panel.values() if not s.is_target and np.nanmin(s.values) > 0]
        prior = prior_at(max((series.end for series in panel.values()), default=0))
        thin = [s for s in leaders if is_thin(s) and not s.related and s.name not in found]
        ties = {tie.own.name: tie for tie in find_ties(thin, leaders + others, prior)}
        for name in TopologicalSorter({name: dict(links) for name, links in stated.items()}).static_order():
            if links := stated.get(name):
                indexes = tuple(ties[n].carried if n in ties else panel[n] for n, _ in links)
                shares = np.array([share for _, share in links])
                ties[name] = Tie(panel[name], indexes, shares, SUPPLIER if panel[name].is_supplier else prior)
        return cls(panel, ties, found)

    @cached_property
    def carried(self) -> Panel:
        """The panel with carried histories. Published forecasts start where these series end."""
        return {name: self.ties[name].carried if name in self.ties else s for name, s in self.panel.items()}

    @cached_property
    def borrowers(self) -> dict[str, families.Member]:
        """The members that take their leader's forecast. One with links or models of its own does not.

        Nor does one of a mere pair that needs no more history: it would save little, and lose some accuracy.
        """
        sizes = Counter(member.leader for member in self.members.values())
        return {
            name: member
            for name, member in self.members.items()
            if name != member.leader
            and (
                sizes[member.leader] > 2
                or len(self.panel[name].values) < min(len(self.panel[member.leader].values), AMPLE_HISTORY)
            )
            and name not in self._named
            and not self.panel[name].related
            and self.panel[name].models == self.panel[member.leader].models
        }

    @cached_property
    def modelled(self) -> tuple[str, ...]:
        """What the ensemble forecasts: the other prices, and the indicators that a price follows."""
        taken = self.ties.keys() | self.borrowers.keys()
        return tuple(
            n for n, s in self.panel.items() if (s.is_target and n not in taken) or n in self._promoted
        )

    @cached_property
    def newest(self) -> Month:
        """The last month of the project's newest period."""
        return max((s.end + s.step - 1 for s in self.carried.values() if s.is_target), default=0)

    def request(self, request: Request) -> Request:
        """What the ensemble is asked, for the request's names."""
        if not self.ties and not self.borrowers:
            return request
        needed = self._needed(request.names)
        return replace(
            request,
            panel=self._narrowed(self.panel),
            names=tuple(name for name in self.modelled if name in needed),
            past=lambda origin: self._narrowed(request.past(origin)),
        )

    def forecast(self, request: Request, trainings: Trainings) -> EnsembleForecast:
        """Every series to the horizon counted from the newest period. It includes followed indicators."""
        narrowed, combined = self.request(request), EnsembleForecast({}, {}, {}, {})
        months = {series.name: request.horizon + self._silence(series) for series in narrowed.series}
        # Most series are up to date, and need not be forecast as far as the few that are behind.
        usual = int(np.quantile([*months.values(), request.horizon], 0.9, method="higher"))
        for is_behind in (False, True):
            if own := {name: count for name, count in months.items() if (count > usual) == is_behind}:
                part = replace(narrowed, names=tuple(own), horizon=max(own.values()))
                steps = {name: self.panel[name].steps(count) for name, count in own.items()}
                _add(combined, ensemble.forecast(part, trainings), steps)
        for name in {index.name for tie in self.ties.values() for index in tie.indexes} & months.keys():
            if sparse.is_too_short(series := self.panel[name]):  # such as a material that was bought once
                only = sparse.from_quotes(series, months[name], INFLATION)
                combined.published[name] = combined.members.setdefault(sparse.MODEL, {})[name] = only
                combined.weights[name] = {sparse.MODEL: np.ones(len(only.quantiles))}
                combined.fallbacks[name] = sparse.REASON
        completed = self.complete(combined.published, request.names, self.newest + request.horizon)
        for name, result in completed.items():
            if isinstance(result, Skip):
                combined.published[name] = result
            elif name in self.ties:
                combined.published[name] = result = following.after_carried(self.ties[name], result)
                combined.members.setdefault(following.MODEL, {})[name] = result
                combined.weights[name] = {following.MODEL: np.ones(len(result.quantiles))}
            else:
                combined.published[name] = result
                if name in self.borrowers:
                    self._lend(combined, name)
        return combined

    def complete(self, modelled: Forecasts, names: Iterable[str], until: Month) -> Forecasts:
        """The forecasts that the names need besides the ensemble's. Each starts after its series' own end."""
        needed = self._needed(names)
        found: Forecasts = {}
        for name in needed & self.borrowers.keys():
            found[name] = self._borrowed(name, modelled.get(self.borrowers[name].leader))
        for name, tie in self.ties.items():
            if name not in needed:
                continue
            expected = []
            for index in tie.indexes:
                steps = index.steps(max(until + tie.own.step - index.end - index.step, 1))
                result = found.get(index.name) or modelled.get(index.name)
                if not self.panel[index.name].is_target and not isinstance(result, Forecast):
                    result = found[index.name] = lengthened(index, None, steps)
                if isinstance(result, Forecast) and index.name in self.ties:
                    result = following.after_carried(self.ties[index.name], result)
                if not isinstance(result, Forecast):
                    is_failure = result is not None and result.is_failure
                    found[name] = Skip(f"follows {index.name}, which has no forecast", is_failure)
                    break
                expected.append(lengthened(index, result, steps))
            else:
                found[name] = following.follow(tie, expected, until)
        return dict(sorted(found.items()))

    def simulate(
        self, published: Mapping[str, Forecast], count: int, names: Iterable[str]
    ) -> dict[str, Floats]:
        """Joint futures of what `forecast` gave: for the names, and for the series that they follow."""
        needed = self._needed(names) & published.keys()
        own = {n: made for n, made in published.items() if n not in self.ties and n not in self.borrowers}
        drawn = paths.simulate(self.panel, own, count, needed)
        for name, member in self.borrowers.items():
            if name in needed:
                drawn[name] = families.futures(
                    member, self.panel[name], published[name], drawn[member.leader]
                )
        for name, tie in self.ties.items():
            if name in needed:
                drawn[name] = following.futures(tie, published[name], drawn)
        return drawn

    @cached_property
    def _named(self) -> set[str]:
        return {name for series in self.panel.values() for name in series.related}

    @cached_property
    def _promoted(self) -> set[str]:
        """A market that is quoted daily stays an indicator, and a plain projection forecasts it."""
        followed = (self.panel[index.name] for tie in self.ties.values() for index in tie.indexes)
        return {index.name for index in followed if not index.is_target and not index.quotes}

    def _narrowed(self, panel: Panel) -> Panel:
        narrowed = {}
        for name, series in panel.items():
            if name in self._promoted and np.nanmin(series.values) > 0:
                narrowed[name] = replace(series, is_target=True)
            elif name in self.ties and name in self._named:
                narrowed[name] = replace(series, is_target=False)
            elif name not in self.ties and name not in self.borrowers:
                narrowed[name] = series
        return narrowed

    def _needed(self, names: Iterable[str]) -> set[str]:
        needed = set(names)
        for name, tie in reversed(self.ties.items()):
            if name in needed:
                needed.update(index.name for index in tie.indexes)
        return needed | {member.leader for name, member in self.borrowers.items() if name in needed}

    def _silence(self, series: Series) -> int:
        months = max(self.newest - (series.end + series.step - 1), 0)
        return months if months <= LONGEST_SILENCE else 0

    def _borrowed(self, name: str, result: Forecast | Skip | None) -> Forecast | Skip:
        if not isinstance(result, Forecast):
            return result or Skip("does not apply")
        member = self.borrowers[name]
        return families.shared(result, member, self.panel[member.leader], self.panel[name])

    def _lend(self, combined: EnsembleForecast, name: str) -> None:
        leader = self.borrowers[name].leader
        combined.weights[name] = combined.weights[leader]
        if leader in combined.fallbacks:
            combined.fallbacks[name] = combined.fallbacks[leader]
        for found in combined.members.values():
            if leader in found:
                found[name] = self._borrowed(name, found[leader])


def why_not_followed(series: Series, panel: Panel) -> str | None:
    for name, _ in series.follows:
        if name not in panel:
            return f"does not follow {name}, which has no values yet"
        if np.nanmin(panel[name].values) <= 0:
            return f"does not follow {name}, which has values of zero or less"
    return None


def _is_sparse(series: Series) -> bool:
    """Such a price is better tied to an index, which carries it between its quotes."""
    return is_thin(series) and bool(np.isnan(series.actuals).any())


def _add(combined: EnsembleForecast, part: EnsembleForecast, steps: Mapping[str, int]) -> None:
    """Each forecast is cut to its own number of periods."""

    def cut(results: Forecasts) -> Forecasts:
        return results | {
            name: replace(
                made,
                quantiles=made.quantiles[: steps[name]],
                reasons={reason: change[: steps[name]] for reason, change in made.reasons.items()},
            )
            for name, made in usable(results).items()
            if len(made.quantiles) > steps[name]
        }

    combined.published.update(cut(part.published))
    combined.fallbacks.update(part.fallbacks)
    for model, found in part.members.items():
        combined.members.setdefault(model, {}).update(cut(found))
    for name, weights in part.weights.items():
        combined.weights[name] = {model: shares[: steps[name]] for model, shares in weights.items()}
