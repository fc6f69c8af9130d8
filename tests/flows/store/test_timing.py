"""Budget rows, and months that have several quotes."""

from datetime import datetime

import pytest

from flows.project import lifecycle
from flows.project.errors import UsageError
from flows.steps.store.corrections import accept
from tests.flows.store.loading import held, history, load, monthly, stored

pytestmark = pytest.mark.slow


def test_a_budget_row_is_no_observation_until_it_changes_or_is_accepted(project, monkeypatch):
    def on(day, values):
        monkeypatch.setattr(lifecycle, "now", lambda: datetime.fromisoformat(day))
        load(project, monthly("2024-01", cement=values))
        return history(project)["cement"]

    assert on("2024-02-20", [100, 101, 110, 110, 110, 110]) == [100, 101]
    with pytest.raises(UsageError, match="cannot be accepted"):
        accept(project.root)
    assert on("2024-04-20", [100, 101, 110, 110, 110, 110]) == [100, 101]
    assert on("2024-04-21", [100, 101, 102, 110, 110, 110]) == [100, 101, 102]
    assert len(accept(project.root)) == 1
    assert on("2024-08-01", [100, 101, 102, 110, 110, 110]) == [100, 101, 102, 110]
    assert held(project) == {"cement": 2}


def test_purchases_are_averaged_by_quantity(project):
    rows = (
        "2024-01-05,rebar,10,900\n2024-02-06,rebar,100,915\n2024-02-20,rebar,1,1500\n2024-03-08,rebar,5,930\n"
    )
    load(project, f"date,item,quantity,unit price\n{rows}")
    assert history(project) == {"rebar": [900, pytest.approx(920.79, abs=0.005), 930]}


def test_a_second_quote_in_a_month_makes_nothing_vanish_and_can_be_taken_back(project):
    quotes = "date,sand\n" + "".join(f"2024-0{month}-05,{50 + month}\n" for month in range(1, 7))
    for text, last in ((quotes, 56), (quotes + "2024-06-20,58\n", 57), (quotes, 56)):
        load(project, text)
        assert history(project) == {"sand": [51, 52, 53, 54, 55, last]}
        assert stored(project, "select count(*) from vanished") == [(0,)]
