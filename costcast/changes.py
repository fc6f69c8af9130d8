"""A change to a series as people type it, for `whatif` and `basket --assume`."""

import re
import unicodedata

from flows.project.errors import UsageError

MAX_RISE = 100.0  # as a share; more is a slip of the keyboard


def parse_change(text: str, example: str) -> tuple[str, float]:
    """The series and the share. The % is required, since `cement=10` could be a price.

    >>> parse_change("cement=+10%", "")
    ('cement', 0.1)
    """
    name, _, amount = text.rpartition("=")
    amount = unicodedata.normalize("NFKC", amount).replace("−", "-").replace(" ", "")
    if not name.strip() or not re.fullmatch(r"[-+]?(?:\d*\.\d+|\d+(?:,\d\d?)?)%", amount):
        raise UsageError(f"'{text}' is not a change such as {example}.")
    share = float(amount[:-1].replace(",", ".")) / 100
    if not -1 < share <= MAX_RISE:
        raise UsageError(f"The change in '{text}' must be above -100% and at most {MAX_RISE:+.0%}.")
    return name.strip(), share
