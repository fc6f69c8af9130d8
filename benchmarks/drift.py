"""How often the drift detectors alert, and how soon, beside a KS test on a trailing window.

python -m benchmarks.drift [PANELS_FOLDER] [--seeds 10] [--models drift] [--cache FOLDER]
"""

import argparse
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy.stats import kstwo

from benchmarks.drift_cases import HISTORY, KINDS, MONTHS, MOVING, WATCHED, Members, forecast, simulate
from cfmodels.drift import Record, detect
from cfmodels.series import Bools, Floats, to_month

FIRST_SEED = 1000  # the detectors' limits were set on lower seeds
STEP = 5
KS_RECENT, KS_REFERENCE, KS_LEVEL = 12, 48, 0.05
CALM = ("2012-01", "2019-12")
# Each panel is replayed from the first month, and its events are looked for from the second to the third.
EVENTS = {
    "singapore": ("2005-01", {"ready_mix": ("2007-02", "2007-02")}),
    "us": ("2010-01", {"WPU081": ("2020-06", "2020-09"), "WPU1017": ("2020-10", "2021-03")}),
}

Detector = Callable[[Record], Bools]
"""(kind of alert, row): whether it is open."""


def costcast(record: Record) -> Bools:
    signals = detect(record)
    return np.array([signals.is_shock, signals.bias != 0, signals.volatility != 0])


@cache
def ks_limit() -> float:
    return kstwo.isf(KS_LEVEL, round(KS_RECENT * KS_REFERENCE / (KS_RECENT + KS_REFERENCE)))


def ks_test(values: Floats) -> Bools:
    """Two-sample Kolmogorov-Smirnov: the last year against the four before it."""
    windows = sliding_window_view(values, KS_RECENT + KS_REFERENCE)
    is_below = windows[:, None, :] <= windows[:, :, None]
    gaps = is_below[..., KS_REFERENCE:].mean(axis=-1) - is_below[..., :KS_REFERENCE].mean(axis=-1)
    return np.r_[np.zeros(len(values) - len(windows), bool), np.abs(gaps).max(axis=1) > ks_limit()][None]


DETECTORS: dict[str, Detector] = {
    "Costcast": costcast,
    "KS on prices": lambda record: ks_test(record.actual),
    "KS on changes": lambda record: ks_test(np.diff(np.log(record.actual), prepend=np.log(record.actual[0]))),
}


def openings(detector: Detector, record: Record) -> Floats:
    """The alerts that a user gets at each row. The first forecast row finds none open."""
    is_open = detector(record) & np.isfinite(record.p50)
    return (np.diff(is_open.astype(int), prepend=0) == 1).sum(axis=0)


def records(prices: pd.DataFrame, forecasts: pd.DataFrame) -> Iterator[tuple[str, pd.Index, Record]]:
    for name, rows in forecasts.groupby("series"):
        actual = prices[name].dropna()
        rows = rows.set_index("period").reindex(actual.index.map(to_month)).assign(actual=actual.to_numpy())
        yield str(name), actual.index, Record(*(rows[field].to_numpy(float) for field in Record._fields))


def is_step_caught(detector: Detector, record: Record, row: int, size: float) -> bool:
    """The forecast for a month was made before it, so a step can be put there afterwards."""
    stepped = Record(*(column[: row + 1].copy() for column in record))
    stepped.actual[-1] *= np.exp(size)
    return bool(openings(detector, stepped)[-1])


def trials(seed: int, members: Members, saved: Path | None) -> Iterator[tuple[str, str, str, float]]:
    """(detector, measure, kind of series, outcome) for one simulated project."""
    prices, truth = simulate(seed)
    for name, _, record in records(prices, forecast(prices, MONTHS[HISTORY], members, saved)):
        kind, sigma, start = truth.loc[name]
        own_sigma = np.sqrt(np.nanmean(np.log(record.actual / record.p50) ** 2))
        for label, detector in DETECTORS.items():
            alerts = openings(detector, record)
            if start:
                measure = "trend" if kind in MOVING else kind
                yield label, measure, kind, np.r_[np.flatnonzero(alerts[start:]) + 1, np.inf][0]
                continue
            yield label, "steady", kind, alerts.sum() / WATCHED
            for row in range(HISTORY, len(MONTHS), 5) if kind in MOVING else ():
                for measure, size in (("step", sigma), ("own step", own_sigma)):
                    yield (
                        label,
                        measure,
                        kind,
                        is_step_caught(detector, record, row, STEP * size * (-1) ** row),
                    )


def one_in(rate: float) -> str:
    return f"1 in {1 / rate:.0f}" if rate else "none"


def median_months(delays: pd.Series) -> str:
    return f"{delays.median():g}".replace("inf", "never")


def simulated_rows(outcomes: pd.DataFrame) -> Iterator[list[str]]:
    summaries = {
        "steady": ("Alerts in steady series-months", lambda x: one_in(x.mean())),
        "step": ("5-sigma steps caught in their month", lambda x: f"{x.mean():.1%}"),
        "own step": ("Steps of 5 times the forecasts' own error", lambda x: f"{x.mean():.1%}"),
        "trend": ("Median months to catch a new trend", median_months),
        "wilder": ("Median months to catch tripled volatility", median_months),
    }
    for measure, (title, summarise) in summaries.items():
        rows = outcomes[outcomes["measure"] == measure]
        for kind in ("all", *{"steady": KINDS, "step": MOVING}.get(measure, ())):
            chosen = rows if kind == "all" else rows[rows["kind"] == kind]
            cells = chosen.groupby("detector", sort=False)["outcome"].apply(summarise)
            yield [title if kind == "all" else f"- {kind}", *cells]


def real_rows(panel: str, folder: Path, members: Members, saved: Path | None) -> Iterator[list[str]]:
    first, events = EVENTS[panel]
    prices = pd.read_csv(folder / f"{panel}.csv", index_col=0).loc[: max(end for _, end in events.values())]
    alerts = {
        name: pd.DataFrame({label: openings(detect, record) for label, detect in DETECTORS.items()}, months)
        for name, months, record in records(prices, forecast(prices, first, members, saved))
    }
    for name, (start, end) in events.items():
        months = (", ".join(new.index[new > 0]) or "none" for _, new in alerts[name].loc[start:end].items())
        yield [f"{name}: alerts from {start} to {end}", *months]
    if panel == "us":
        calm = pd.concat(raised.loc[CALM[0] : CALM[1]] for raised in alerts.values())
        yield [f"Alerts in {len(calm):,} US series-months, 2012 to 2019", *map(one_in, calm.mean())]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("panels", type=Path, nargs="?", help="the folder with us.csv and singapore.csv")
    parser.add_argument("--seeds", type=int, default=10, help="how many projects to simulate")
    parser.add_argument("--models", default="last_price,drift,pooled,hybrid", help="the ensemble's members")
    parser.add_argument("--cache", type=Path, help="keeps the forecasts; empty it when a model changes")
    parser.add_argument("--rough", action="store_true", help="leave out the hybrid's decomposition")
    arguments = parser.parse_args()
    members = Members(tuple(arguments.models.split(",")), arguments.rough)

    def saved(case: object) -> Path | None:
        return (
            arguments.cache
            and arguments.cache / f"{'-'.join(members.models)}-{members.is_rough}-{case}.parquet"
        )

    outcomes = [
        one
        for seed in range(FIRST_SEED, FIRST_SEED + arguments.seeds)
        for one in trials(seed, members, saved(seed))
    ]
    frame = pd.DataFrame(outcomes, columns=["detector", "measure", "kind", "outcome"])
    rows = [["", *DETECTORS], ["---"] * (len(DETECTORS) + 1)]
    rows += simulated_rows(frame.astype({"outcome": float}))
    for panel in EVENTS if arguments.panels else ():
        rows += real_rows(panel, arguments.panels, members, saved(panel))
    print("\n".join(f"| {' | '.join(row)} |" for row in rows))


if __name__ == "__main__":
    main()
