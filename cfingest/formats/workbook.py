"""The sheets of xlsx, xls and ods workbooks."""

import io
import zipfile
from collections.abc import Iterator
from fnmatch import fnmatchcase

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from cfingest.batch import SourceError
from cfingest.formats.grid import Grid, check_size, spread_merged
from cfingest.formats.limits import MAX_BYTES
from cfingest.parsing.cells import fold


def read_sheets(content: bytes, name: str, wanted: str | int | None) -> Iterator[Grid]:
    """The wanted sheets, or else every visible one."""
    try:
        is_ods = False  # whose merged cells calamine does not report
        if content.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                is_ods = "content.xml" in archive.namelist()
                if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                    raise SourceError(f"{name} unpacks to more than {MAX_BYTES >> 20} MB; save it as CSV")
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for title in _choose(workbook, name, wanted):
            place = f"{name}, sheet {title!r}"
            sheet = workbook.get_sheet_by_name(title, load_merged_cells=not is_ods)
            height, width = sheet.end or (0, 0)
            check_size(height + 1, width + 1, place)
            rows = sheet.to_python(skip_empty_area=False)
            for (top, left), (bottom, right) in (not is_ods and sheet.merged_cell_ranges) or ():
                spread_merged(rows, top, left, bottom, min(right, width))
            yield Grid.from_rows(rows, place, sheet=title)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise SourceError(
            f"{name} is not a readable workbook ({error}); save it again, without a password"
        ) from None


def _choose(workbook: CalamineWorkbook, name: str, wanted: str | int | None) -> list[str]:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if wanted is None:
        return visible
    key = fold(str(wanted))
    chosen = [sheet.name for sheet in sheets if fold(sheet.name) == key]
    if not chosen and key.isdecimal():
        chosen = visible[int(key) - 1 : int(key)]
    chosen = chosen or [title for title in visible if fnmatchcase(title.casefold(), str(wanted).casefold())]
    if not chosen:
        raise SourceError(f"{name} has no sheet {wanted!r}; set `sheet` to one of {', '.join(visible)}")
    return chosen
