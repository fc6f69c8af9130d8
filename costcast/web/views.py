"""Every public view as CSV or JSON, and a page that lists them."""

import io
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse, StreamingResponse
from pydantic_core import to_json

from cfreport.csv_text import write_csv
from cfreport.wording import unknown
from costcast.web.pages import READING
from costcast.web.snapshot import NewestSnapshot, Snapshot
from flows.project.names import find_series
from warehouse.export import public_columns, series_titles
from warehouse.report import view_names
from warehouse.web import select_series, select_view

BATCH_ROWS = 5000

Batches = Iterator[list[tuple[Any, ...]]]

router = APIRouter()


@router.get("/data")
def listing(snapshot: Snapshot) -> Response:
    with snapshot.open() as db:
        views = [list(columns) for _, columns in groupby(public_columns(db), lambda column: column.view)]
    return HTMLResponse(snapshot.page("data.html", views=views))


@router.api_route("/api/{view}.{suffix}", methods=READING)
def rows(
    request: Request,
    snapshot: Snapshot,
    view: str,
    suffix: str,
    series: Annotated[Sequence[str], Query()] = (),
) -> Response:
    if suffix not in FORMATS:
        raise HTTPException(404, f"A view ends in .csv or .json, such as /api/{view}.csv.")
    parts = _parts(snapshot, view, suffix, series)
    first = next(parts)  # a wrong name must fail before the answer has begun
    return StreamingResponse(
        chain([first], parts if request.method == "GET" else ()), media_type=FORMATS[suffix][1]
    )


def _parts(snapshot: NewestSnapshot, view: str, suffix: str, series: Sequence[str]) -> Iterator[bytes]:
    """One answer comes from one snapshot, which stays readable after a newer one has replaced it."""
    with snapshot.open() as db:
        columns = [column.name for column in public_columns(db) if column.view == view]
        if not columns:
            raise HTTPException(404, unknown("view", view, view_names(db)))
        if not series:
            select_view(db, view=view)
        elif "series" in columns:
            select_series(db, view=view, names=find_series(series, dict(series_titles(db))))
        else:
            raise HTTPException(400, f"The view {view} has no column series, so it takes no ?series=.")
        yield from FORMATS[suffix][0](columns, iter(lambda: db.connection.fetchmany(BATCH_ROWS), []))


def _csv_parts(columns: Sequence[str], batches: Batches) -> Iterator[bytes]:
    """Without the byte-order mark, Excel would not read it as UTF-8."""
    for number, batch in enumerate(chain([next(batches, [])], batches)):
        text = io.StringIO()
        write_csv(text, None if number else columns, batch)
        yield text.getvalue().encode("utf-8" if number else "utf-8-sig")


def _json_parts(columns: Sequence[str], batches: Batches) -> Iterator[bytes]:
    """One array, with an object for each row."""
    for number, batch in enumerate(chain([next(batches, [])], batches)):
        objects = to_json([dict(zip(columns, row, strict=True)) for row in batch], inf_nan_mode="null")
        yield (b"," if number else b"[") + objects[1:-1]
    yield b"]"


FORMATS = {"csv": (_csv_parts, "text/csv; charset=utf-8"), "json": (_json_parts, "application/json")}
