"""The report with its jobs, the explanations and the workbook."""

import io

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from cfreport.explain import explain
from cfreport.page import render
from cfreport.report import report_html
from cfreport.workbook import write_workbook
from costcast.web.snapshot import MENU, Snapshot
from warehouse.queries import Database

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
READING = ["GET", "HEAD"]  # Excel asks for the head of an address before it opens it

router = APIRouter()


@router.api_route("/", methods=READING)
def report(snapshot: Snapshot) -> Response:
    return HTMLResponse(snapshot.cached(_report))


@router.api_route("/explain", methods=READING)
def explanation(snapshot: Snapshot, series: str) -> Response:
    with snapshot.open() as db:
        _, page = explain(db, series)
        return HTMLResponse(render(db, "sections.html", menu=MENU, page=page))


@router.api_route("/forecasts.xlsx", methods=READING)
def workbook(snapshot: Snapshot) -> Response:
    return Response(snapshot.cached(_workbook), media_type=XLSX)


def _report(db: Database) -> bytes:
    return report_html(db, MENU, explain_address="explain?series=").encode()


def _workbook(db: Database) -> bytes:
    content = io.BytesIO()
    write_workbook(db.connection, content)
    return content.getvalue()
