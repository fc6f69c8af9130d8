"""Bringing the feeds of one series to one unit and tax basis.

Their observations stay as they were read, and are converted on the way to `history`. So an alias may be set
before or after its values came, and removing it leaves nothing behind.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import pyarrow as pa

from cfingest.outliers import FAR_OFF
from cfingest.parsing.units import Measure
from flows.project.run import Run
from warehouse.joins import JoinedFeed, joined_feeds, replace_joins


def join_feeds(run: Run) -> None:
    by_series = groupby(joined_feeds(run.db), itemgetter("series"))
    joins = [join for _, feeds in by_series for join in _joins(list(feeds))]
    replace_joins(
        run.db, given=pa.Table.from_pylist(joins) if joins else pa.table({"feed_id": pa.array([], "int32")})
    )


def _joins(feeds: Sequence[JoinedFeed]) -> Iterator[dict[str, Any]]:
    """The feeds that cannot be taken as they are. One with no divisor is held back."""
    first = feeds[0]
    own = Measure(
        next((feed["unit"] for feed in feeds if feed["unit"]), None),
        next((feed["tax_basis"] for feed in feeds if feed["tax_basis"]), None),
    )
    for feed in feeds[1:]:
        measure = Measure(feed["unit"], feed["tax_basis"])
        is_other = own.change_to(measure) is not None
        divisor, question = own.factor_to(measure) if is_other else 1.0, None
        new, old = (f"'{each['label']}' of source '{each['source']}'" for each in (feed, first))
        if divisor is None:
            question = f"{new} is in {_terms(measure)}, and the series is in {_terms(own)}"
        elif _is_far_off(feed, first, divisor):
            question = f"{new} is on another scale than {old}"
        elif not is_other:
            continue
        yield {
            "feed_id": feed["feed_id"],
            "first_id": feed["first_id"],
            **own._asdict(),
            "divisor": feed["told_factor"] if question else divisor,
            "is_tax_only": own.changes_tax(measure) and not own._replace(tax_basis=None).change_to(measure),
            "question": question,
        }


def _is_far_off(feed: JoinedFeed, first: JoinedFeed, divisor: float) -> bool:
    low, high = feed["low"] / divisor, feed["high"] / divisor
    is_price = feed["role"] == "price" and min(low, first["low"]) > 0
    return is_price and max(low / first["high"], first["low"] / high) >= FAR_OFF


def _terms(measure: Measure) -> str:
    return " with ".join(
        filter(None, [measure.unit or "its unit", measure.tax_basis and f"tax {measure.tax_basis}"])
    )
