"""Bytes to grids. The content decides the format, since many an `.xls` download is HTML or text."""

import re
from collections.abc import Iterator
from dataclasses import replace

from charset_normalizer import CharsetMatch, from_bytes

from cfingest.batch import SettingError, SourceError
from cfingest.formats.grid import Grid
from cfingest.formats.limits import MAX_BYTES
from cfingest.tables.settings import TableSettings
from cfingest.tables.vocabulary import count_known_words

_MARKUP = re.compile(r"\s*<(?:[!?]|[a-z][a-z0-9]*(?:[\s/]|>(?![,;])))", re.I)  # not `<DATE>,<CLOSE>`
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def read_grids(content: bytes, name: str, settings: TableSettings | None = None) -> Iterator[Grid]:
    """The sheets or tables of a CSV, workbook, HTML page or PDF, in order, each read when it is asked for."""
    settings = settings or TableSettings()
    if len(content) > MAX_BYTES:
        raise SourceError(f"{name} is larger than {MAX_BYTES >> 20} MB; split it into several files")
    if content.startswith((_ZIP, _OLD_EXCEL)):
        return _read_packed(content, name, settings)
    if content.startswith(b"PAR1\x15"):
        from cfingest.formats.parquet import read_parquet

        return iter([read_parquet(content, name)])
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


def _read_packed(content: bytes, name: str, settings: TableSettings) -> Iterator[Grid]:
    """A workbook, or a zip archive whose CSV files stand for sheets."""
    from cfingest.formats.delimited import read_delimited
    from cfingest.formats.workbook import choose_sheets, read_sheets, unpack

    files = unpack(content, name) if content.startswith(_ZIP) else {}
    texts = [member for member in files if re.search(r"^(?!__MACOSX).*\.[ct]sv$", member, re.I)]
    if not texts:
        yield from read_sheets(files or content, name, settings.sheet)
        return
    for member in choose_sheets(texts, texts, name, settings.sheet):
        place = f"{name}, file {member!r}"
        grid = read_delimited(decode(files[member], place, settings.encoding), place, settings.separator)
        yield replace(grid, sheet=member[:-4])


def decode(content: bytes, name: str, encoding: str | None = None) -> str:
    if encoding:
        try:
            return content.decode(encoding).lstrip("\ufeff")
        except (UnicodeError, LookupError):
            raise SettingError(
                f"{name} is not {encoding} text", "correct or remove `encoding`", "encoding"
            ) from None
    match = max(from_bytes(content), key=_plausibility, default=None)
    if match is None or str(match)[:100].count("\0") > 5:
        raise SettingError(
            f"{name} is not CSV, xlsx, xls, ods, HTML or PDF", "if it is text, set `encoding`", "encoding"
        )
    return str(match).lstrip("\ufeff")


def _plausibility(match: CharsetMatch) -> tuple[bool, int, float, bool]:
    """A table is mostly digits, which leave the library several equal readings. Its few words tell more."""
    is_certain = match.bom or match.encoding in ("ascii", "utf_8")
    known = 0 if is_certain else count_known_words(str(match)[: 1 << 14])
    return (
        is_certain,
        known,
        -round(match.chaos, 2),
        not match.coherence and "cp1252" in match.could_be_from_charset,
    )
