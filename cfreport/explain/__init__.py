"""One series' forecast, explained from the snapshot alone."""

import hashlib
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from cfreport.explain.chapters import Chapter, Details
from cfreport.explain.members import CHAPTERS
from cfreport.explain.story import summarise, tell_changes
from cfreport.outlook import Outlook, read_outlooks
from cfreport.panel import Panel, read_panels
from cfreport.verdicts import share
from cfreport.wording import unknown
from warehouse.errors import UnknownSeriesError
from warehouse.explain import (
    model_details,
    model_skips,
    previous_forecast,
    series_fed_by,
    series_titles,
    value_a_year_ago,
)
from warehouse.queries import Database
from warehouse.report import member_rows

NAME_LENGTH = 50


class Explanation(NamedTuple):
    outlook: Outlook
    summary: list[str]
    panel: Panel
    chapters: list[Chapter]


def explain(db: Database, name: str) -> Explanation:
    """`name` is a series' name or, if only one has it, its title; capitals need not match."""
    series = _find(dict(series_titles(db)), name)
    (outlook,) = read_outlooks(db, series)
    (panel,) = read_panels(db, [outlook], series)
    chapters = []
    if outlook.steps:
        previous = previous_forecast(db, series=series)
        chapters.append(Chapter("What changed", tell_changes(outlook, previous)))
    details: defaultdict[str, Details] = defaultdict(lambda: defaultdict(list))
    for row in model_details(db, series=series):
        details[row["model"]][row["kind"]].append(row)
    weights = {row["model"]: row["weight"] for row in member_rows(db, only=series)}
    for model, describe in CHAPTERS.items():
        if model in details and outlook.steps:
            title, lines, figures = describe(outlook, details[model])
            when = outlook.when(outlook.headline.period)
            weight = f"This model carries {share(weights.get(model, 0))} of the forecast for {when}."
            chapters.append(Chapter(title, [weight, *lines], figures))
    if skips := model_skips(db, series=series):
        lines = [f"{model} {'failed' if failed else 'did not apply'}: {why}." for model, why, failed in skips]
        chapters.append(Chapter("Models left out", lines))
    feeds = series_fed_by(db, series=series)
    year_ago = value_a_year_ago(db, series=series)
    return Explanation(outlook, summarise(outlook, year_ago, feeds), panel, chapters)


def page_name(series: str) -> str:
    """A file name that is safe anywhere, and differs between series.

    >>> page_name("rebar"), page_name("../a b")
    ('explain-rebar.html', 'explain-a-b-2c2c79.html')
    """
    stem = "-".join(re.findall(r"\w+", series))[:NAME_LENGTH]
    if stem != series:
        stem += "-" + hashlib.sha256(series.encode()).hexdigest()[:6]
    return f"explain-{stem}.html"


def write_explanation(db: Database, explanation: Explanation, path: Path) -> None:
    from cfreport.page import write_page

    write_page(db, "explain.html", path, **explanation._asdict())


def _find(titles: dict[str, str], name: str) -> str:
    if name in titles:
        return name
    alike = [
        series for series, title in titles.items() if name.casefold() in (series.casefold(), title.casefold())
    ]
    if len(alike) != 1:
        raise UnknownSeriesError(unknown("series", name, titles))
    return alike[0]
