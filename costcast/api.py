"""A project, from Python. The command line is a thin layer over this."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import date, datetime
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from costcast.reader import Reader
from flows.project.errors import UsageError

if TYPE_CHECKING:
    from pandas import DataFrame

    from flows.local import Progress
    from flows.project.run import Run
    from flows.project.status import Status
    from warehouse.alerts import Alert


@dataclass(frozen=True)
class RunResult:
    run_id: int
    notes: list[str]  # what was done
    problems: list[str]  # sources, outputs and deliveries that failed; the rest was published
    alerts: list[Alert]  # those that are open


class Project(Reader):
    """A folder with a costcast.toml, which each call reads afresh. `progress` wraps each long step."""

    def __init__(self, folder: str | PathLike[str] = ".", *, progress: Progress = nullcontext) -> None:
        super().__init__(folder)
        self._progress = progress

    def ingest(self, as_of: date | str | None = None) -> RunResult:
        """Fetch the sources, store what is new and fill gaps. Nothing is published."""
        from flows import local

        return _result(local.ingest(self.place, _day(as_of), self._progress))

    def run(self, as_of: date | str | None = None, *, retrain: bool = False) -> RunResult:
        """The whole job, once. With `as_of`, it acts as on that day."""
        from flows import local

        return _result(local.refresh(self.place, _day(as_of), "all" if retrain else "due", self._progress))

    def status(self) -> Status:
        """What `costcast status --json` prints."""
        from flows.project.folder import load_project
        from flows.project.status import read_status

        return read_status(load_project(self.place))

    def backtest(
        self,
        models: str | Sequence[str] = (),
        origins: str | Sequence[str] = (),
        *,
        series: str | Sequence[str] = (),
        horizon: int | None = None,
        given_inputs: bool = False,
    ) -> DataFrame:
        """A row for each model (by default, the ensemble), series, origin and horizon, with its actual.

        `attrs["skipped"]` says, by model and series, why a series missed an origin.
        """
        from cfmodels.forecaster import QUANTILES
        from flows.modelling.backtest import backtest
        from flows.project.settings import MAX_HORIZON

        if horizon is not None and not 1 <= horizon <= MAX_HORIZON:
            raise UsageError(f"horizon is from 1 to {MAX_HORIZON} months, not {horizon}.")
        names = [series] if isinstance(series, str) else series
        with self._progress("backtest"):
            frame = backtest(
                self.place,
                _split(models),
                _split(origins),
                series=names,
                horizon=horizon,
                given_inputs=given_inputs,
            )
        return frame[["series", "origin", "horizon", "period", *QUANTILES, "actual", "last_price", "model"]]

    def basket(
        self,
        file: str | PathLike[str],
        base: date | str,
        *,
        curve: str | None = None,
        by: str | None = None,
        percentile: float | None = None,
        currency: str | None = None,
        tax: str | None = None,
        replay: date | str | None = None,
        assume: str | Sequence[str] = (),
        columns: Mapping[str, str] | None = None,
        sheet: str | None = None,
        decimal: str | None = None,
        day_first: bool | None = None,
    ) -> DataFrame:
        """What `costcast basket --csv` prints. `attrs["notes"]` has the sentences that go with it."""
        from flows.pricing import summary
        from flows.pricing.basket import price_file
        from flows.pricing.options import BasketOptions

        options = BasketOptions(
            base=str(base),
            curve=curve,
            by=by,
            percentile=percentile,
            currency=currency,
            tax=tax,
            replay=str(replay) if replay else None,
            assume=[assume] if isinstance(assume, str) else assume,
            columns=[f"{heading}={field}" for heading, field in (columns or {}).items()],
            sheet=sheet,
            decimal=decimal,
            day_first=day_first,
        )
        priced = price_file(Path(file).expanduser(), self.place, options)
        return _frame(*summary.csv_table(priced), chain.from_iterable(summary.paragraphs(priced)))

    def certificate(self, job: str, month: date | str) -> DataFrame:
        """What `costcast certificate --csv` prints. `attrs["notes"]` has the sentences that go with it."""
        from flows.pricing.certificate import certify

        certified = certify(self.place, job, str(month))
        return _frame(*certified.csv_table(), certified.sentences())


def _frame(columns: list[str], rows: list[tuple[object, ...]], notes: Iterable[str]) -> DataFrame:
    import pandas as pd

    frame = pd.DataFrame(rows, columns=columns)
    frame.attrs["notes"] = list(notes)
    return frame


def _split(words: str | Sequence[str]) -> list[str]:
    """Each may itself be a list with commas, as on the command line."""
    texts = [words] if isinstance(words, str) else map(str, words)
    return [word.strip() for text in texts for word in text.split(",") if word.strip()]


def _result(run: Run) -> RunResult:
    return RunResult(run.id, run.notes, run.problems, run.alerts)


def _day(as_of: date | str | None) -> date | None:
    try:
        as_of = datetime.fromisoformat(as_of) if isinstance(as_of, str) else as_of
    except ValueError:
        raise UsageError(f"as_of takes a day such as 2025-08-18, not '{as_of}'.") from None
    return as_of.date() if isinstance(as_of, datetime) else as_of
