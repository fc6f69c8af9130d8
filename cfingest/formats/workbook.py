"""The sheets of xlsx, xls and ods workbooks."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from cfingest.batch import SettingError, SourceError
from cfingest.formats.grid import Grid, check_size, spread_merged
from cfingest.formats.limits import MAX_BYTES
from cfingest.parsing.cells import fold

Merged = tuple[tuple[int, int], tuple[int, int]]  # the first cell and the last
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def unpack(content: bytes, name: str) -> dict[str, bytes]:
    """The files in a zip archive, which an xlsx or ods workbook also is."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise SourceError(f"{name} unpacks to more than {MAX_BYTES >> 20} MB; save it as CSV")
            return {member: archive.read(member) for member in archive.namelist() if member[-1] != "/"}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise SourceError(f"{name} is not a readable workbook ({error}); save or download it again") from None


def read_sheets(content: bytes | dict[str, bytes], name: str, wanted: str | int | None) -> Iterator[Grid]:
    """The wanted sheets, or else every visible one, of an xls file or of what `unpack` gave."""
    stream, ods_merged = io.BytesIO(content if isinstance(content, bytes) else b""), None
    try:
        if isinstance(content, dict):
            with zipfile.ZipFile(stream, "w") as archive:  # calamine refuses flaws that Excel passes over
                for member, data in content.items():
                    archive.writestr(member, data)
            stream.seek(0)
        workbook = CalamineWorkbook.from_filelike(stream)
        if isinstance(content, dict) and "content.xml" in content:
            ods_merged = _find_ods_merged(content["content.xml"])
        sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        for title in choose_sheets([sheet.name for sheet in sheets], visible, name, wanted):
            place = f"{name}, sheet {title!r}"
            sheet = workbook.get_sheet_by_name(title, load_merged_cells=ods_merged is None)
            height, width = sheet.end or (0, 0)
            check_size(height + 1, width + 1, place)
            rows = sheet.to_python(skip_empty_area=False)
            merged = sheet.merged_cell_ranges if ods_merged is None else ods_merged.get(title)
            for (top, left), (bottom, right) in merged or ():
                spread_merged(rows, top, left, bottom, min(right, width))
            yield Grid.from_rows(rows, place, sheet=title)
    except CalamineError as error:
        is_locked = (
            isinstance(error, PasswordError) or "EncryptedPackage".encode("utf-16-le") in stream.getvalue()
        )
        remedy = "save it without its password" if is_locked else "save or download it again"
        raise SourceError(f"{name} is not a readable workbook ({error}); {remedy}") from None


def _find_ods_merged(content: bytes) -> dict[str, list[Merged]]:
    """By sheet. Calamine reports them only for Excel's formats."""
    found: dict[str, list[Merged]] = {}
    if b"-spanned" not in content:
        return found
    from lxml import etree

    for table in etree.fromstring(content, etree.XMLParser(recover=True)).iter(f"{_ODS}table"):
        top, merged = 0, found.setdefault(table.get(f"{_ODS}name"), [])
        for row in table.iter(f"{_ODS}table-row"):
            left = 0
            for cell in row:
                down, across, repeated = (
                    int(cell.get(f"{_ODS}number-{count}", 1))
                    for count in ("rows-spanned", "columns-spanned", "columns-repeated")
                )
                if down > 1 or across > 1:
                    merged.append(((top, left), (top + down - 1, left + across - 1)))
                left += repeated
            top += int(row.get(f"{_ODS}number-rows-repeated", 1))
    return found


def choose_sheets(
    titles: Sequence[str], visible: Sequence[str], name: str, wanted: str | int | None
) -> Sequence[str]:
    if wanted is None:
        return visible
    key = fold(str(wanted))
    chosen: Sequence[str] = [title for title in titles if fold(title) == key]
    if not chosen and key.isdecimal():
        chosen = visible[int(key) - 1 : int(key)]
    chosen = chosen or [title for title in visible if fnmatchcase(title.casefold(), str(wanted).casefold())]
    if not chosen:
        listed = ", ".join(visible)
        raise SettingError(f"{name} has no sheet {wanted!r}", f"set `sheet` to one of {listed}", "sheet")
    return chosen
