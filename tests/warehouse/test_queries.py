import inspect
import pkgutil
import re
from importlib import import_module
from importlib.resources import files

import pytest

import warehouse
from warehouse.queries import statements

TOPICS = sorted(file.name[:-4] for file in files(warehouse).iterdir() if file.name.endswith(".sql"))


def queries(topic):
    module = import_module(f"warehouse.{topic}")
    return {
        name: function.__wrapped__
        for name, function in vars(module).items()
        if inspect.isfunction(function)
        and function.__code__.co_qualname == "query.<locals>.run"
        and function.__module__ == module.__name__
    }


def test_every_sql_file_has_a_module():
    assert set(TOPICS) <= {module.name for module in pkgutil.iter_modules(warehouse.__path__)}


@pytest.mark.parametrize("topic", TOPICS)
def test_a_query_declares_exactly_the_parameters_and_tables_that_its_sql_uses(topic):
    for name, declared in queries(topic).items():
        text = re.sub(r"--.*|'[^']*'", "", statements(topic)[name], flags=re.MULTILINE)
        parameters = list(inspect.signature(declared).parameters.values())[1:]
        tables = {p.name for p in parameters if re.search("Table|DataFrame", str(p.annotation))}
        assert set(re.findall(r"\$([a-z_]+)", text)) == {p.name for p in parameters} - tables, name
        assert tables <= set(re.findall(r"\w+", text)), name
