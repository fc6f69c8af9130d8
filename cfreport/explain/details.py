"""One model's rows of `model_details`, and the sentences and charts that several models share."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from cfreport.sections import Bar, Bars, Figure, Line, Lines, Section, shortened
from cfreport.series import PublishedSeries, month_number
from cfreport.wording import counted, share
from warehouse.explain import DetailRow, MemberRow

PERIOD_NAMES = {1: "Month", 3: "Quarter", 12: "Year"}


@dataclass
class ModelDetails:
    """Any kind of row may be absent."""

    series: PublishedSeries
    rows: Sequence[DetailRow]
    members: Sequence[MemberRow]
    titles: Mapping[str, str]

    def of_kind(self, kind: str) -> list[DetailRow]:
        return [row for row in self.rows if row.kind == kind]

    def by_term(self, kind: str) -> dict[str, list[DetailRow]]:
        terms: dict[str, list[DetailRow]] = {}
        for row in self.of_kind(kind):
            terms.setdefault(row.term, []).append(row)
        return terms

    def ranked(self, kind: str) -> dict[str, float]:
        """Each term's value, the largest first."""
        known = [row for row in self.of_kind(kind) if row.value is not None]
        return {row.term: row.value for row in sorted(known, key=lambda row: -row.value)}

    def title(self, term: str) -> str:
        return self.titles.get(term, term)

    def bars(self, title: str, caption: str, axis_label: str, lengths: Mapping[str, float]) -> Bars:
        """Grey for a term that was left out."""
        dropped = self.by_term("dropped")
        bars = [
            Bar(self.title(term), 0, round(length, 2), f"{length:z.2f}", "muted" if term in dropped else "")
            for term, length in lengths.items()
        ]
        return Bars(title, bars, axis_label, caption=caption)

    def over_time(self, title: str, caption: str, rows: Sequence[DetailRow], lines: Sequence[Line]) -> Lines:
        """Each line has a value for each of the rows."""
        series = self.series
        months = [month_number(row.period) for row in rows]
        x_label = PERIOD_NAMES[series.step]
        return Lines(title, months, series.step, lines, x_label, series.unit or "Value", caption=caption)

    def prices(self, values: Sequence[float]) -> list[float]:
        return shortened(values, self.series.base, digits=7)

    def section(self, title: str, how: str, lines: Sequence[str], figures: Sequence[Figure]) -> Section:
        """With the model's weight, its predictions against the actuals, and what is amiss with its inputs."""
        model, when = self.rows[0].model, self.series.when(self.series.headline.period)
        weight = next((row.weight for row in self.members if row.model == model), 0)
        first = f"{how} It carries {share(weight)} of the forecast for {when}."
        return Section(
            f"{title} ({model})", [first, *lines, *self._inputs()], [*self._predictions(), *figures]
        )

    def _predictions(self) -> Iterator[Lines]:
        if rows := [row for row in self.of_kind("prediction") if None not in (row.value, row.y)]:
            nearest, furthest = (int(pick(row.x for row in rows)) for pick in (min, max))
            ahead = counted(furthest, PERIOD_NAMES[self.series.step].lower())
            ahead = f"{nearest} to {ahead}" if nearest < furthest else ahead
            caption = (
                f"What this model alone forecast {ahead} ahead in backtests, beside the price that came."
            )
            lines = [
                Line("Actual", self.prices([row.value for row in rows]), "actual"),
                Line("Predicted", self.prices([row.y for row in rows])),
            ]
            yield self.over_time("Predicted against actual", caption, rows, lines)

    def _inputs(self) -> Iterator[str]:
        """The inputs that were left out, and those that have left the range that the model learned from."""
        for row in self.of_kind("dropped"):
            yield f"Left out: {self.title(row.term)} {row.note}."
        for term, (*_, row) in self.by_term("input_range").items():
            if not row.low - 1e-6 <= row.value <= row.high + 1e-6:
                unit = row.note if row.note.startswith("%") else f" {row.note}"
                yield (
                    f"In {self.series.when(row.period)}, {self.title(term)} moved {row.value:+.1f}{unit}, "
                    f"outside the {row.low:+.1f} to {row.high:+.1f} that the model learned from."
                )
