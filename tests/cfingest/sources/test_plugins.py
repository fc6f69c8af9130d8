import re
from pathlib import Path

import pytest

from flows.project.errors import UsageError
from tests.plugins import install_plugin

MANUAL = Path(__file__).parents[3] / "docs" / "sources.md"


@pytest.mark.slow
def test_the_manuals_plugin_is_a_kind_of_source(project, tmp_path, monkeypatch):
    (code,) = re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    install_plugin(tmp_path / "site", monkeypatch, "costcast.sources", "yard", "yard_prices:YardSource", code)
    project.configure(sources='[[source]]\nname = "ours"\nkind = "yard"\nprice = 21.5\n')
    project.run("2026-03-10")
    assert project.sql("select distinct series, last_price, unit from forecasts") == [("sand", 21.5, "USD/t")]
    project.configure(sources='[[source]]\nname = "ours"\nkind = "yards"\n')
    with pytest.raises(UsageError, match="Did you mean 'yard'"):
        project.run()
