"""Bytes to grids. The content decides the format, since many an `.xls` download is HTML or text."""

import re
from collections.abc import Iterator

from charset_normalizer import from_bytes

from cfingest.batch import SourceError
from cfingest.formats.grid import Grid
from cfingest.formats.limits import MAX_BYTES
from cfingest.tables.settings import TableSettings

_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
_MARKUP = re.compile(r"\s*<(?:[!?]|[a-z][a-z0-9]*[\s>/])", re.I)


def read_grids(content: bytes, name: str, settings: TableSettings | None = None) -> Iterator[Grid]:
    """The sheets or tables of a CSV, workbook, HTML page or PDF, in order, each read when it is asked for."""
    settings = settings or TableSettings()
    if len(content) > MAX_BYTES:
        raise SourceError(f"{name} is larger than {MAX_BYTES >> 20} MB; split it into several files")
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from cfingest.formats.workbook import read_sheets

        return read_sheets(content, name, settings.sheet)
    if b"%PDF-" in content[:1024]:
        from cfingest.formats.pdf import read_pdf

        return read_pdf(content, name)
    text = decode(content, name, settings.encoding)
    if not text or text.isspace():
        raise SourceError(f"{name} is empty; save or download it again")
    if _MARKUP.match(text) or re.search(r"<table[\s>]", text[:1000], re.I):
        from cfingest.formats.html import read_html

        return read_html(text, name, settings.table if isinstance(settings.table, str) else None)
    from cfingest.formats.delimited import read_delimited

    return iter([read_delimited(text, name, settings.separator)])


def decode(content: bytes, name: str, encoding: str | None = None) -> str:
    """Text in UTF-8, UTF-16, GBK or Windows-1252, or in the declared encoding."""
    if encoding:
        try:
            return content.decode(encoding).lstrip("\ufeff")
        except (UnicodeError, LookupError):
            raise SourceError(f"{name} is not {encoding} text; correct or remove `encoding`") from None
    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=100)
    match = next((match for match in matches if "utf_8" in match.could_be_from_charset), matches.best())
    if match is None or str(match)[:100].count("\0") > 5:
        raise SourceError(f"{name} is not CSV, xlsx, xls, ods, HTML or PDF; if it is text, set `encoding`")
    return str(match).lstrip("\ufeff")
