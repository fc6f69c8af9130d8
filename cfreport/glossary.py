"""What the terms mean, in the words that the report, the workbook and `explain` share."""

TERMS = {
    "P50": "The forecast: as likely to be too high as too low.",
    "80% range": "From P10 to P90. One price in ten should come in below it, and one in ten above.",
    "P80": "A price with an 80% chance of not being exceeded. P80s of several months or materials do not "
    "add up to the P80 of their total: `costcast basket` works that out.",
    "Backtest": "A past forecast, made again from only what was known then, and checked against the price "
    "that came. Its miss is the gap between the two.",
    "Beats last price": "In backtests it missed by less than repeating the last price did, and by more than "
    "luck would explain.",
    "Use the range": "Backtests have not shown that it beats repeating the last price. Budget on the range, "
    "and read little into the direction.",
    "Untested": "The history is too short to have checked a forecast this far ahead. Shown in italics.",
    "Stale": "The next value is overdue, so the first forecast periods may already be past.",
    "Fallback": "The usual way of forecasting could not be used in full; the note says why.",
    "Imputed": "The source gave no value, so one was filled in.",
    "Carried": "There was no quote, so the value is the nearest quotes moved by the index that they follow.",
    "Provisional": "The source may still revise the value, or its month is not over.",
    "Not covered": "These are the sources' own prices and indexes. Labour, margin and currency are extra.",
}

# Any other reason is shown by its name alone.
REASONS = {
    "trend": "the price's long-run drift",
    "momentum": "recent moves, carrying on or unwinding",
    "season": "the time of year",
    "inputs": "the raw materials and indicators behind it",
    "markets": "newer quotes and market moves that the price has yet to show",
    "index": "the forecast of the index that it follows",
    "related prices": "what similar prices have been doing",
}
