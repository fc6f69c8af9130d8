"""Reading a data frame of prices, wide or long, into the series that models take."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cfingest.batch import MONTHS_IN
from cfingest.parsing.cells import CellError
from cfingest.parsing.period_columns import parse_periods
from cfingest.parsing.periods import parse_period
from cfingest.tables.frequency import Span, settle_periods
from cfmodels.markets.quotes import monthly_means
from cfmodels.series import Quotes, Series
from flows.project.errors import UsageError

LONG_FORMS = (("series", "period", "value"), ("unique_id", "ds", "y"))
PERIOD_HEADINGS = ("period", "ds", "date", "month", "quarter", "year")
FORMS = (
    "Give a column for each series with the periods as the index, "
    "or the columns series, period, value or unique_id, ds, y."
)


class InputError(UsageError, ValueError):
    """A frame or an argument that cannot be used as given. The message names the cause."""


class Read(NamedTuple):
    panel: dict[str, Series]  # gaps are NaN; a series with no finished period is left out
    labels: dict[str, Hashable]  # each series' name as the frame had it, which need not be text


def read_frame(frame: pd.DataFrame | pd.Series, *, are_prices: bool) -> Read:
    labels, series, periods, cells = _to_long(frame)
    names = [str(label) for label in labels]
    if len(set(names)) < len(names):
        raise InputError(f"two series are named '{next(n for n in names if names.count(n) > 1)}'.")
    cells = cells.replace("", None)
    values = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
    is_given = cells.notna().to_numpy()
    for is_wrong, fault in (
        (~np.isfinite(values), "is not a number"),
        (are_prices & (values <= 0), "is not a price: prices are above zero, and a missing one is NaN"),
    ):
        for row in np.flatnonzero(is_given & is_wrong)[:1]:
            raise InputError(f"'{cells.iloc[row]}' for {names[series[row]]} in {periods[row]} {fault}.")
    if not is_given.any():
        raise InputError(f"the frame holds no values. {FORMS}")
    series, values = series[is_given], values[is_given]
    codes, spelled = pd.factorize(periods[is_given], use_na_sentinel=False)
    days, spans = _dates(spelled)
    starts, frequencies, is_kept = settle_periods(days, spans, codes, series, len(names), None)
    rows = pd.DataFrame({"series": series, "start": starts, "value": values})[is_kept].drop_duplicates()
    for number, start in rows.loc[rows.duplicated(["series", "start"]), ["series", "start"]].to_numpy()[:1]:
        raise InputError(f"{names[number]} has two different values for {start:%Y-%m-%d}. Keep one.")
    rows = rows.sort_values("start", kind="stable")
    starts, values = rows["start"].to_numpy("M8[D]"), rows["value"].to_numpy()
    panel = {
        names[number]: _series(names[number], frequencies[number], starts[own], values[own], are_prices)
        for number, own in rows.groupby("series").indices.items()
    }
    return Read(
        {name: series for name, series in panel.items() if series}, dict(zip(names, labels, strict=True))
    )


def _to_long(
    frame: pd.DataFrame | pd.Series,
) -> tuple[list[Hashable], NDArray[np.int64], pd.Index, pd.Series]:
    """The series' labels, and for each cell its series' number, its period and its content."""
    if isinstance(frame, pd.Series):
        frame = frame.to_frame("value" if frame.name is None else frame.name)
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"expected a pandas DataFrame, not {type(frame).__name__}. {FORMS}")
    keys = [str(name).strip().casefold() for name in (*frame.columns, *frame.index.names)]

    def column(key: str) -> pd.Index:
        at, count = keys.index(key), frame.shape[1]
        return pd.Index(frame.iloc[:, at]) if at < count else frame.index.get_level_values(at - count)

    for form in LONG_FORMS:
        if set(form) <= set(keys):
            series, labels = pd.factorize(column(form[0]))
            if (series < 0).any():
                raise InputError(f"a row has no `{form[0]}`.")
            return list(labels), series, column(form[1]), pd.Series(column(form[2]))
    if any(form[0] in keys for form in LONG_FORMS):
        raise InputError(f"this long frame lacks a column for its periods or values. {FORMS}")
    periods = frame.index
    if headings := [key for key in keys[: frame.shape[1]] if key in PERIOD_HEADINGS]:
        periods = column(headings[0])
        frame = frame.drop(columns=frame.columns[keys.index(headings[0])])
    rows, series = np.divmod(np.arange(frame.size), max(frame.shape[1], 1))
    return list(frame.columns), series, periods[rows], pd.Series(frame.to_numpy().ravel())


def _dates(periods: pd.Index) -> tuple[NDArray[np.datetime64], NDArray[np.int8]]:
    """Each period's first day, and what its spelling covers."""
    if isinstance(periods, pd.DatetimeIndex) and not periods.hasnans:
        return periods.tz_localize(None).to_numpy("M8[D]"), np.full(len(periods), Span.DAY, np.int8)
    texts = [str(period) for period in periods]
    try:  # a number is a year, never a row's position or a spreadsheet's date
        parsed = list(map(parse_period, texts)) if periods.dtype.kind in "iuf" else parse_periods(texts)
    except CellError as error:
        raise InputError(f"{error} Write dates as 2025-03-31.") from None
    if None in parsed:
        text = texts[parsed.index(None)]
        raise InputError(f"'{text}' is not a period such as 2025-03, 2025-Q1 or 2025. {FORMS}")
    days, lengths = zip(*filter(None, parsed), strict=True)
    return np.array(days, "M8[D]"), np.array([Span[length.upper()] for length in lengths], np.int8)


def _series(
    name: str, frequency: str, days: NDArray[np.datetime64], values: NDArray[np.float64], is_price: bool
) -> Series | None:
    if frequency == "day":
        return monthly_means(name, Quotes(days, values), is_target=is_price)
    step, months = MONTHS_IN[frequency], days.astype("M8[M]").astype(int)
    spaced = np.full((months[-1] - months[0]) // step + 1, np.nan)
    spaced[(months - months[0]) // step] = values
    return Series(name, step, int(months[0]), spaced, np.zeros(len(spaced), bool), is_target=is_price)
