"""A priced bill on the terminal."""

from datetime import datetime

import numpy as np

from cfmodels.series import month_text
from costcast.basket import findings
from costcast.basket.findings import money
from costcast.basket.pricing import Priced
from costcast.cli.terminal import complain, say, show_csv, show_table

SHOWN_LINES = 50
COSTS = ["base cost", "P50", "P80", "P90"]


def show(priced: Priced, now: datetime) -> None:
    lines, baseline, assumed = priced.lines, priced.baseline, priced.assumed
    costs = COSTS + (["assumed P50", "assumed P80"] if assumed else [])
    say(f"Prices of {month_text(priced.bill.base)}, on the forecasts of {priced.run['as_of']:%Y-%m-%d}.\n")

    titles = costs if assumed else [*costs, "P80 to date"]
    more = assumed.by_month[:, :2] if assumed else baseline.to_date[:, 1]
    table = np.column_stack([baseline.base_by_month, baseline.by_month, more])
    rows = [[month_text(month), *map(money, row)] for month, row in zip(baseline.months, table, strict=True)]
    show_table(["month", *titles], rows, right=titles)
    say()

    table = np.column_stack([lines.cost, baseline.by_line, *([assumed.by_line[:, :2]] if assumed else [])])
    shown = findings.largest(priced, np.arange(len(table)), SHOWN_LINES)
    rows = [[priced.bill.items[at], findings.basis(priced, at), *map(money, table[at])] for at in shown]
    total = [lines.cost.sum(), *baseline.total, *(assumed.total[:2] if assumed else [])]
    show_table(["item", "moves with", *costs], [*rows, ["total", "", *map(money, total)]], right=costs)
    if len(table) > len(shown):
        say(f"These are the {len(shown)} largest of {len(table):,} lines. --csv and --out have them all.")
    say("The total is taken over joint futures, so it is not the sum of the rows' percentiles.")

    for paragraph in _paragraphs(priced, now):
        if paragraph:
            say("\n" + "\n".join(paragraph))


def show_as_csv(priced: Priced, now: datetime) -> None:
    show_csv(["item", "base_cost", "p50", "p80", "p90"], findings.csv_rows(priced))
    if priced.assumed:
        complain("The CSV has the assumed figures. The baseline is:")
    for paragraph in _paragraphs(priced, now):
        for sentence in paragraph:
            complain(sentence)


def _paragraphs(priced: Priced, now: datetime) -> list[list[str]]:
    parts = (
        findings.conclusions(priced),
        findings.buy_or_wait(priced, SHOWN_LINES),
        findings.cautions(priced, now),
    )
    return [list(part) for part in parts]
