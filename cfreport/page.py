"""Pages that are one file: their styles, scripts, data and chart library are all inside."""

from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from pydantic_core import to_json

from cfreport.glossary import TERMS
from cfreport.wording import counted, figure, period_text
from warehouse.queries import Database
from warehouse.report import publication


def render(db: Database, template: str, package: str = "cfreport", **context: Any) -> str:
    """The template may be in another `package`. `menu` is a list of (text, address) for the page's head."""
    return _environment(package).get_template(template).render(context, **publication(db))


@cache
def _environment(package: str) -> Environment:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("cfreport")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": figure, "period": period_text, "counted": counted}
    environment.filters |= {"json": _json, "commands": _commands}
    environment.globals |= {"glossary": TERMS, "menu": (), "uplot": _uplot}
    return environment


def _json(value: Any) -> Markup:
    """For the inside of a script element, which only `<` can end."""
    return Markup(to_json(value, inf_nan_mode="null").decode().replace("<", "\\u003c"))


def _commands(text: str) -> Markup:
    """What stands between backticks is a command."""
    parts = enumerate(text.split("`"))
    return Markup().join(Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in parts)


def _uplot(name: str) -> Markup:
    return Markup((files("cfreport") / "templates" / "uplot" / name).read_text(encoding="utf-8"))
