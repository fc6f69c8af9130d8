"""Cron schedules, read by Prefect's own parser, since dialects differ."""

import runpy
from datetime import datetime
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any


def check_cron(expression: str) -> str:
    try:
        if {"R", "H"} & set(expression.upper().split()):
            raise ValueError("Prefect takes no random or hashed field")
        next_time(expression, datetime(2000, 1, 1))
    except (ValueError, KeyError) as error:
        raise ValueError(f"'{expression}' is not a cron schedule such as '0 7 * * *' ({error})") from None
    return expression


def next_time(expression: str, after: datetime) -> datetime:
    """By the wall clock of `after`'s zone, as Prefect's scheduler counts."""
    return _parser()(expression, after.replace(tzinfo=None)).get_next(datetime).replace(tzinfo=after.tzinfo)


@cache
def _parser() -> Any:
    """Its file is loaded alone: importing `prefect` would add over a second to every command."""
    spec = find_spec("prefect")
    assert spec and spec.origin
    return runpy.run_path(str(Path(spec.origin).parent / "_vendor/croniter/croniter.py"))["croniter"]
