"""Pages that are one file: their styles, scripts, data and chart library are all inside."""

from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from cfreport.verdicts import GLOSSARY, change, counted
from cfreport.wording import figure, period_text
from warehouse.queries import Database
from warehouse.report import publication


def write_page(db: Database, template: str, path: Path, **context: Any) -> None:
    environment = Environment(
        loader=PackageLoader("cfreport"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": figure, "period": period_text, "change": change, "counted": counted}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    plotly = (files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8")
    page = environment.get_template(template).render(
        context, **publication(db), glossary=GLOSSARY, plotly=plotly
    )
    path.write_text(page, encoding="utf-8")
