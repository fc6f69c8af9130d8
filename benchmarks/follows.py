"""Forecast narrow US producer price indexes from a few of their values, each following a broad index.

python -m benchmarks.follows CORPUS/us.csv [--choosing] [--quick]

The quotes fall in three years, and the newest is 2 to 8 months old. The next 12 months are scored. The method
was chosen on half of the broad indexes at origins to 2013 (--choosing); by default, origins from 2014 on are
reported, for the other half and for all. --quick leaves out the forecasts without `follows`.
"""

import argparse
import warnings
import zlib
from collections.abc import Iterator

import numpy as np
import pandas as pd

import costcast

GROUPS = tuple(f"WPU{group:02}" for group in range(5, 15))  # fuels to transport equipment
MATERIALS = ("WPU057", "WPU072", "WPU08", "WPU10", "WPU13")  # fuels, plastics, wood, metals and minerals
BROAD_DIGITS = 4
COUNTS = (1, 3, 8, 24)
WINDOW, HORIZON, HISTORY = 36, 12, 240


def pairs(names: list[str]) -> dict[str, str]:
    """Each narrow index, with the nearest index above it that has at most four digits."""
    coded = [name for name in names if name.startswith(GROUPS)]
    broad = [name for name in coded if len(name) <= 3 + BROAD_DIGITS]
    above = {n: [b for b in broad if n.startswith(b)] for n in coded if n not in broad}
    return {name: max(found, key=len) for name, found in above.items() if found}


def is_for_choosing(index: str) -> bool:
    return zlib.crc32(index.encode()) % 2 == 0


def quoted(random: np.random.Generator, newest: int, count: int) -> np.ndarray:
    """The quotes' ages in months, oldest first."""
    earlier = random.choice(np.arange(newest + 1, WINDOW), count - 1, replace=False)
    return np.sort([newest, *earlier])[::-1]


def cases(table: pd.DataFrame, chosen: dict[str, str], origin: int) -> Iterator[dict]:
    window = table.iloc[origin - WINDOW : origin + HORIZON + 1]
    whole = set(window.columns[window.notna().all()])
    indexes = sorted(whole & set(chosen.values()))
    for name, index in chosen.items():
        # A narrow index that is all of its broad one would be too easy.
        if {name, index} <= whole and np.log(window[name] / window[index]).std() > 0.002:
            random = np.random.default_rng([origin, zlib.crc32(name.encode())])
            wrong = random.choice([other for other in indexes if other[:5] != index[:5]])
            newest = int(random.integers(2, 9))
            for count in COUNTS if name.startswith(MATERIALS) else (8,):
                quotes = table[name].iloc[origin - quoted(random, newest, count)]
                yield {"name": name, "index": index, "wrong": wrong, "count": count, "quotes": quotes}


def errors(table: pd.DataFrame, origin: int, made: list[tuple[dict, str, pd.DataFrame]]) -> Iterator[dict]:
    ahead = table.iloc[origin + 1 : origin + HORIZON + 1]
    for case, way, rows in made:
        actual, last = ahead[case["name"]].to_numpy(), case["quotes"].iloc[-1]
        low, median, high = rows[["p10", "p50", "p90"]].to_numpy()[-HORIZON:].T
        yield {
            **{key: case[key] for key in ("name", "index", "count")},
            "way": way,
            "error": np.abs(median / actual - 1).mean(),
            "repeated": np.abs(last / actual - 1).mean(),
            "points": np.abs(median - actual).mean(),
            "points_repeated": np.abs(last - actual).mean(),
            "coverage": ((low <= actual) & (actual <= high)).mean(),
            "width": np.log(high / low).mean(),
        }


def forecasts(table: pd.DataFrame, origin: int, found: list[dict], quick: bool) -> list[tuple]:
    names = sorted({case[way] for case in found for way in ("index", "wrong")})
    indexes = table.iloc[max(origin - HISTORY, 0) : origin + 1][names]
    materials = [case for case in found if case["name"].startswith(MATERIALS)]
    asked = [(case, "index") for case in found] + [(case, "wrong") for case in materials]
    runs = [(asked, {str(k): case[way] for k, (case, way) in enumerate(asked)})]
    if not quick:  # a project for each count, so that no quote of a series can help another copy of it
        runs += [([(case, "none") for case in materials if case["count"] == n], {}) for n in COUNTS[1:]]
    made = []
    for asked, follows in runs:
        quotes = pd.DataFrame({str(k): case["quotes"] for k, (case, _) in enumerate(asked)})
        result = costcast.forecast(indexes.join(quotes), HORIZON, follows=follows)
        rows, ties = dict(list(result.groupby("series"))), result.attrs["follows"]
        for k, (case, way) in enumerate(asked):
            made.append((case, way, rows[str(k)]))
            if way == "none" and str(k) in ties:
                made.append((case, "none, tied by evidence", rows[str(k)]))
    return made


def summary(rows: pd.DataFrame) -> pd.DataFrame:
    means = rows.groupby(["way", "count"]).mean(numeric_only=True)
    return pd.DataFrame(
        {
            "cases": rows.groupby(["way", "count"]).size(),
            "MAE": means["points"] / means["points_repeated"],
            "MAPE": means["error"] / means["repeated"],
            "coverage": means["coverage"],
            "width": means["width"],
        }
    ).round(3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--choosing", action="store_true")
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    table = pd.read_csv(options.corpus, index_col=0)
    chosen = {n: i for n, i in pairs(list(table)).items() if is_for_choosing(i) or not options.choosing}
    first, last = ("2005-01", "2013-12") if options.choosing else ("2014-01", table.index[-HORIZON - 1])
    found = []
    for origin in range(table.index.get_loc(first), table.index.get_loc(last) + 1, 13):
        made = forecasts(table, origin, list(cases(table, chosen, origin)), options.quick)
        found += errors(table, origin, made)
    rows = pd.DataFrame(found)
    is_material, is_unseen = rows["name"].str.startswith(MATERIALS), ~rows["index"].map(is_for_choosing)
    for title, part in {
        "Building materials": rows[is_material],
        "Building materials, pairs not used in choosing": rows[is_material & is_unseen],
        "All industrial goods": rows[(rows["count"] == 8) & (rows["way"] == "index")],
    }.items():
        print(f"\n{title}: {part['name'].nunique()} pairs\n{summary(part)}")


if __name__ == "__main__":
    main()
