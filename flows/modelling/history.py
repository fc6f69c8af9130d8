"""The models' view of the warehouse: every series today, or as it stood when an origin came out."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from cfingest.revisions import find_rebase
from cfmodels.following.suppliers import material_price, offsets
from cfmodels.plan import Plan
from cfmodels.series import Origin, Panel, Quotes, Series, first_day
from flows.modelling.calendar import LaidOut, lay_out
from flows.modelling.cleaning import clean
from flows.modelling.links import series_fields
from flows.modelling.quotes import QuoteVersions
from flows.project.settings import Settings
from warehouse.derived import read_catalog
from warehouse.following import descriptions
from warehouse.queries import Database
from warehouse.timeline import Timeline

TIMELY_DAYS = 62  # a release later than this after an origin's end came through downtime or a backfill
KEPT_VALUES = 8_000_000  # in past panels, which a backtest asks for again at each of its trainings


class History:
    """Reads everything at once, and so outlives the connection that it was made from."""

    def __init__(self, db: Database, settings: Settings, moment: datetime = datetime.max) -> None:
        self._settings = settings
        self._timeline, self.quotes = Timeline(db), QuoteVersions(db)
        self._catalog = {row["series"]: row for row in read_catalog(db)}
        self.unfit: dict[str, str] = {}  # price series that cannot be forecast, with the reason
        self._fields = series_fields(settings, self._catalog, descriptions(db))
        self._materials = {entry["material"] for entry in self._catalog.values()}
        self.panel, self.factors = self._panel(self._timeline.at(datetime.max), self.quotes.at(moment))
        self.suppliers = self._by_material(self.panel)
        for name, entry in self._catalog.items():
            if entry["role"] == "price" and not (name in self.panel and self.panel[name].is_target):
                self.unfit[name] = (
                    "its first month is not over"
                    if name not in self.panel
                    else "it is a year-to-date total, not a price"
                    if entry["cumulative"]
                    else "it has values of zero or less, so it is not a price"
                )
        self.targets = tuple(name for name, series in self.panel.items() if series.is_target)
        size = sum(len(s.values) + (len(s.quotes.days) if s.quotes else 0) for s in self.panel.values())
        self.past = lru_cache(maxsize=max(2, KEPT_VALUES // (size + 1)))(self._past)

    @cached_property
    def plan(self) -> Plan:
        return Plan.of(self.panel)

    def _past(self, origin: Origin) -> Panel:
        prices = dict.fromkeys((*self.targets, *self.plan.modelled))
        peers = [name for name in prices if self.panel[name].step == origin.step]
        # A month of quotes is over at once, so the release of the other prices, if any, sets the moment.
        own = self.plan.ties.keys() | self._materials
        released = [name for name in peers if not self.panel[name].quotes and name not in own]
        moment = self._timeline.first_available(first_day(origin.month), released or peers)
        if moment is None:
            return {}
        rows = self._timeline.at(moment)
        # Months may arrive together, but a forecast from the first of them must not see the rest.
        end = np.datetime64(origin.month + origin.step, "M")
        steps = rows["series"].map({name: entry["step"] for name, entry in self._catalog.items()}).fillna(1)
        has_ended = rows["period"].to_numpy("M8[M]") + steps.to_numpy(int) <= end
        is_timely = moment <= pd.Timestamp(end) + pd.Timedelta(days=TIMELY_DAYS)
        is_seen = has_ended | (is_timely & ~rows["series"].isin(peers))
        cut_short = set(rows["series"][~is_seen])
        quotes = {
            name: own if is_timely and name not in cut_short else own.before(end)
            for name, own in self.quotes.at(moment).items()
        }
        panel, _ = self._panel(rows[is_seen], quotes)
        return {name: self._on_todays_base(series) for name, series in panel.items()}

    def _panel(self, rows: pd.DataFrame, quotes: Mapping[str, Quotes]) -> tuple[Panel, dict[str, float]]:
        """Also each supplier's price as a multiple of its material's, from what was known then."""
        panel = {
            laid.name: self._series(laid, quotes.get(laid.name))
            for laid in lay_out(rows, self._catalog)
            if laid.name not in self._materials
        }
        factors: dict[str, float] = {}
        for material, names in self._by_material(panel).items():
            suppliers = [panel[name] for name in names]
            indexes = [
                (panel[name], share) for name, share in self._fields[material]["follows"] if name in panel
            ]
            found = offsets(suppliers, [link for link in indexes if np.nanmin(link[0].values) > 0])
            start, values = material_price(suppliers, found)
            panel[material] = self._series(
                LaidOut(material, suppliers[0].step, start, None, values, np.empty(0)), None
            )
            factors |= zip(names, found.tolist(), strict=True)
        return dict(sorted(panel.items())), factors

    def _by_material(self, panel: Panel) -> dict[str, list[str]]:
        suppliers = defaultdict(list)
        for name, series in panel.items():
            if series.is_target and (material := self._catalog[name]["material"]):
                suppliers[material].append(name)
        return dict(suppliers)

    def _series(self, laid: LaidOut, quotes: Quotes | None) -> Series:
        is_price = self._catalog[laid.name]["role"] == "price"
        return replace(clean(laid, quotes, self._settings.gaps, is_price=is_price), **self._fields[laid.name])

    def _on_todays_base(self, series: Series) -> Series:
        """An index that was rebased since is scaled by that constant, to compare with its actuals."""
        today = self.panel.get(series.name)
        if today is None or today.start > series.start:
            return series
        now = today.values[(series.start - today.start) // series.step :][: len(series.values)]
        if len(now) < len(series.values) or now[0] == series.values[0]:
            return series
        factor = find_rebase(series.values, now)
        return replace(series, values=series.values * factor) if factor else series
