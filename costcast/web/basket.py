"""A form that takes a bill and gives its price. The workbook is inside the answer, so nothing is kept."""

import base64
import threading
from pathlib import PurePath
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response, UploadFile
from fastapi.responses import HTMLResponse
from pydantic import BaseModel

from costcast.web.pages import XLSX
from costcast.web.snapshot import Snapshot
from flows.project.errors import UsageError, one_line

MOST_MEGABYTES = 10

_pricing = threading.Lock()  # a large bill takes much memory, so bills take turns
router = APIRouter()


class BillForm(BaseModel):
    """The options of `costcast basket`, as typed. Those that it takes several times are one a line."""

    file: UploadFile | None = None
    base: str = ""
    curve: str = ""
    by: str = ""
    percentile: float | Literal[""] = ""
    currency: str = ""
    tax: str = ""
    replay: str = ""
    assume: str = ""
    columns: str = ""
    sheet: str = ""
    decimal: str = ""
    dates: Literal["", "day", "month"] = ""  # which comes first


@router.get("/basket")
def empty_form(snapshot: Snapshot) -> Response:
    return _answer(snapshot, BillForm())


@router.post("/basket")
def price(snapshot: Snapshot, form: Annotated[BillForm, Form()]) -> Response:
    from flows.pricing import audit, summary
    from flows.pricing.basket import price_bill
    from flows.pricing.options import BasketOptions

    try:
        if not (form.file and form.file.filename):
            raise UsageError("Choose a bill: a CSV file or a workbook.")
        if not form.base.strip():
            raise UsageError("Give the month of the bill's prices, such as 2026-01.")
        typed = form.model_dump(exclude={"file", "assume", "columns", "dates"})
        options = BasketOptions(
            **{name: value for name, value in typed.items() if value != ""},
            assume=_lines(form.assume),
            columns=_lines(form.columns),
            day_first=form.dates == "day" if form.dates else None,
        )
        with _pricing:
            priced = price_bill(form.file.file.read(), form.file.filename, snapshot.path, options)
            workbook = audit.workbook(priced)
    except UsageError as error:
        return _answer(snapshot, form, error=one_line(error))
    result = {
        "name": form.file.filename,
        "heading": summary.heading(priced),
        "tables": summary.tables(priced),
        "paragraphs": summary.paragraphs(priced),
        "workbook": f"data:{XLSX};base64,{base64.b64encode(workbook).decode()}",
        "workbook_name": f"{PurePath(form.file.filename).stem}-priced.xlsx",
    }
    return _answer(snapshot, form, result)


def _answer(snapshot: Snapshot, form: BillForm, result: object = None, error: str = "") -> Response:
    page = snapshot.page("basket.html", form=form, result=result, error=error, most_megabytes=MOST_MEGABYTES)
    return HTMLResponse(page, 400 if error else 200)


def _lines(text: str) -> list[str]:
    return list(filter(None, map(str.strip, text.splitlines())))
