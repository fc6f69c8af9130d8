"""The built-in project. series.csv credits each series and says how far it was checked."""

from datetime import date
from importlib.resources import files
from pathlib import Path

from flows.project.errors import UsageError
from flows.project.folder import SETTINGS, load_project
from warehouse.runs import last_moment

DAYS = (date(2026, 1, 31), date(2026, 4, 30))  # the first run gives the second a track record
NOTICE = (
    f"The demo runs offline, as of {DAYS[-1]}, on official figures: Shanghai's construction prices, China's\n"
    "indicators and Hubei's construction output. The prices are one third party's reading of the official\n"
    "workbooks; series.csv in the project's folder has the credits. The quotes for our_mesh are invented."
)


def prepare(root: Path) -> list[date | None]:
    """Write the project, unless it is there, and return the days that are still to be run. None is today."""
    contents = {
        file.name: file.read_bytes()
        for file in files(__name__).iterdir()
        if file.name.endswith((".csv", ".toml"))
    }
    for name, content in contents.items():
        if (root / name).exists() and (root / name).read_bytes() != content:
            whose = "another project" if name == SETTINGS else f"another {name}"
            raise UsageError(f"{root} holds {whose}. Choose a new folder for the demo.")
    root.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        (root / name).write_bytes(content)
    with load_project(root).warehouse() as db:
        last = last_moment(db)
    return [day for day in DAYS if last is None or day >= last.date()] or [None]
