"""The letters and the drawn lines of a PDF's pages, as PDFium reports them."""

import math
import threading
from collections.abc import Iterator
from ctypes import c_float, c_int
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from numpy.typing import NDArray

from cfingest.batch import SourceError
from cfingest.formats.limits import MAX_PAGES

Boxes = NDArray[np.float64]  # a row for each: left, top, right, bottom, in points from the top left
_PDFIUM = threading.Lock()  # it serves one thread at a time, and sources are fetched side by side
_THIN = 2.5  # points; a shape no thicker is a line


@dataclass(frozen=True, eq=False)
class Page:
    letters: NDArray[np.str_]
    follows_blank: NDArray[np.bool_]
    boxes: Boxes
    rules: Boxes


def read_pages(content: bytes, name: str) -> list[Page]:
    with _PDFIUM:
        try:
            with pdfium.PdfDocument(content) as document:
                if len(document) > MAX_PAGES:
                    raise SourceError(f"{name} has more than {MAX_PAGES} pages; split it")
                return [_read_page(page) for page in document]
        except pdfium.PdfiumError as error:
            is_locked = error.err_code == raw.FPDF_ERR_PASSWORD
            remedy = "save it without its password" if is_locked else "download it again"
            raise SourceError(f"{name} is not a readable PDF; {remedy}") from None


def _read_page(page: pdfium.PdfPage) -> Page:
    """Turned so that most letters are level. The others, such as a watermark's, are dropped."""
    text, box, found = page.get_textpage(), raw.FS_RECTF(), []
    handle, code = text.raw, 0
    for index in range(text.count_chars()):
        follows_blank, code = code in (32, 160), raw.FPDFText_GetUnicode(handle, index)
        if code == 2 or (code > 32 and code != 160):
            raw.FPDFText_GetLooseCharBox(handle, index, box)
            angle = raw.FPDFText_GetCharAngle(handle, index)
            found.append((code, angle, follows_blank, box.left, box.top, box.right, box.bottom))
    rules = np.array(list(_find_rules(page.raw, False, pdfium.PdfMatrix()))).reshape(-1, 4)
    page.close()
    letters = np.array(found).reshape(-1, 7)
    turns = letters[:, 1] / (math.pi / 2)
    quarters = np.round(turns).astype(int) % 4
    usual = int(np.bincount(quarters, minlength=1).argmax())
    letters = letters[(quarters == usual) & (np.abs(turns - np.round(turns)) < 0.25)]  # italics lean a little
    codes = np.where(letters[:, 0] == 2, ord("-"), letters[:, 0]).astype(
        np.uint32
    )  # 2 is a line's last hyphen
    return Page(codes.view("U1"), letters[:, 2] > 0, _turn(letters[:, 3:], usual), _turn(rules, usual))


def _turn(boxes: Boxes, quarters: int) -> Boxes:
    x, y = boxes[:, ::2], -boxes[:, 1::2]
    for _ in range(quarters):
        x, y = y, -x
    return np.column_stack([x.min(axis=1), y.min(axis=1), x.max(axis=1), y.max(axis=1)])


def _find_rules(parent: Any, is_form: bool, matrix: pdfium.PdfMatrix) -> Iterator[tuple[float, ...]]:
    """The level and upright strokes of every path, in a page or in a form that it places."""
    count, get = (
        (raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject)
        if is_form
        else (raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject)
    )
    left, bottom, right, top, own = c_float(), c_float(), c_float(), c_float(), raw.FS_MATRIX()
    for index in range(count(parent)):
        item = get(parent, index)
        kind = raw.FPDFPageObj_GetType(item)
        if kind not in (raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_FORM):
            continue
        raw.FPDFPageObj_GetBounds(item, left, bottom, right, top)
        bounds = (left.value, bottom.value, right.value, top.value)
        if min(bounds[2] - bounds[0], bounds[3] - bounds[1]) <= _THIN:
            yield matrix.on_rect(*bounds) if is_form else bounds
            continue
        raw.FPDFPageObj_GetMatrix(item, own)
        placed = pdfium.PdfMatrix.from_raw(own).multiply(matrix)
        yield from (
            _find_rules(item, True, placed) if kind == raw.FPDF_PAGEOBJ_FORM else _strokes(item, placed)
        )


def _strokes(path: Any, matrix: pdfium.PdfMatrix) -> Iterator[tuple[float, ...]]:
    """A path that is only filled is shading, unless a part of it is as thin as a line."""
    x, y, fill_mode, is_stroked = c_float(), c_float(), c_int(), c_int()
    raw.FPDFPath_GetDrawMode(path, fill_mode, is_stroked)
    parts: list[list[tuple[float, float]]] = []
    for index in range(raw.FPDFPath_CountSegments(path)):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        if not parts or raw.FPDFPathSegment_GetType(segment) != raw.FPDF_SEGMENT_LINETO:
            parts.append([])
        parts[-1].append(matrix.on_point(x.value, y.value))
    for part in parts:
        for points in pairwise(part) if is_stroked else [part] * (len(part) > 1):
            xs, ys = zip(*points, strict=True)
            if min(max(xs) - min(xs), max(ys) - min(ys)) <= _THIN:
                yield min(xs), min(ys), max(xs), max(ys)
