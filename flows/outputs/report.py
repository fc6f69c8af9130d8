"""published/report.html: one file that works offline."""

from pathlib import Path

from duckdb import DuckDBPyConnection
from jinja2 import Template

from flows.outputs.outlook import read_outlooks
from warehouse.queries import Queries

PAGE = "<!doctype html><meta charset=utf-8><ul>{% for o in outlooks %}<li>{{ o.title }}: {{ o.last_value }}{% endfor %}</ul>"


def write_report(snapshot: DuckDBPyConnection, path: Path) -> None:
    page = Template(PAGE, autoescape=True).render(outlooks=read_outlooks(Queries(snapshot)))
    path.write_text(page, encoding="utf-8")
