"""Shorthand for the table reader's tests."""

import pytest

from cfingest.batch import SourceError
from cfingest.tables.reader import read_table
from cfingest.tables.settings import TableSettings


def read(content, name="prices.csv", title=None, **settings):
    content = content.encode() if isinstance(content, str) else content
    return read_table(content, name, TableSettings(**settings), title=title)


def values(batch):
    """By series and period. The first day of a month is written as the month."""
    found = {}
    for row in batch.rows.itertuples():
        found.setdefault(row.series, {})[f"{row.period:%Y-%m-%d}".removesuffix("-01")] = row.value
    assert set(found) == set(batch.series)
    return found


def refusal(content, name="prices.csv", **settings):
    with pytest.raises(SourceError) as caught:
        read(content, name, **settings)
    message = str(caught.value)
    assert message.startswith(name)
    assert "\n" not in message
    return message
