"""Printing. Names and messages come from users' files, so they are shown as text and never obeyed."""

import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from cfreport.csv_text import write_csv

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
UNLIMITED_WIDTH = 10_000


def plain(text: object) -> str:
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text))


def say(text: object = "") -> None:
    print(plain(text), flush=True)


def complain(text: object) -> None:
    print(plain(text), file=sys.stderr, flush=True)


def show_table(columns: Sequence[str], rows: Iterable[Sequence[Any]], *, right: Sequence[str] = ()) -> None:
    """Numbers, and the columns named in `right`, are aligned to the right. Nothing is cut to fit."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, name in enumerate(columns):
        is_number = name in right or any(isinstance(row[index], int | float) for row in rows)
        table.add_column(Text(plain(name)), justify="right" if is_number else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row))
    Console(width=None if sys.stdout.isatty() else UNLIMITED_WIDTH).print(table)


def show_csv(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    if sys.stdout.isatty():
        rows = ([plain(value) if isinstance(value, str) else value for value in row] for row in rows)
    write_csv(sys.stdout, columns, rows)


@contextmanager
def progress(name: str) -> Iterator[None]:
    """A step of the job, with a spinner on a terminal and a line if it took long."""
    began = time.monotonic()
    with ExitStack() as stack:
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.text import Text

            stack.enter_context(Console(stderr=True).status(Text(plain(name))))
        yield
    if (taken := time.monotonic() - began) >= 1:
        complain(f"{name}: {taken:.0f} s")


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}" if abs(value) < 1e5 else f"{value:.0f}"
    return "" if value is None else plain(value)
