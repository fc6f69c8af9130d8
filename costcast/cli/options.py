"""Options that several commands share."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

HERE = Path()

Folder = Annotated[Path, typer.Option("-C", metavar="DIR", help="The project's folder.", show_default=False)]
AsOf = Annotated[
    datetime | None,
    typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="Act as on this day, such as 2025-08-18."),
]
Csv = Annotated[bool, typer.Option("--csv", help="Print CSV, unrounded.")]
Sheet = Annotated[str | None, typer.Option(help="The workbook's sheet, by name.")]
TableNumber = Annotated[int | None, typer.Option("--table", min=1, help="Which table, counting from 1.")]
