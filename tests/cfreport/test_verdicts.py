from datetime import date

import pytest

from cfreport.outlook import Outlook, Step
from cfreport.verdicts import cautions, flags, trust, verdict

LAST = date(2024, 12, 1)


def outlook(marks, step=1, origin=LAST, **more):
    """A mark for each horizon: S has skill, n has none, u is untested."""
    steps = [Step(LAST, at, 1, 2, 3, 4, mark == "S", mark != "u") for at, mark in enumerate(marks, 1)]
    facts = ("a", "a", "price", None, None, "monthly", step, "quotes", LAST, False, None, 2)
    return Outlook(*facts, origin=origin, base=2, steps=steps, **more)


@pytest.mark.parametrize(
    ("marks", "words"),
    [
        ("S" * 12 + "n", "Beats last price"),
        ("S" + "n" * 11, "Some skill"),
        ("n" * 12 + "S", "No proven skill"),
        ("n" + "u" * 11, "No proven skill"),
        ("uuu", "Untested"),
    ],
)
def test_the_verdict_is_about_the_first_year(marks, words):
    assert verdict(outlook(marks)) == words


def test_each_horizon_is_named_once_in_months():
    skilled, unskilled, untested = trust(outlook("SSnSuu", step=3))
    assert skilled.startswith("For 3 to 6 and 12 months ahead, it beat")
    assert unskilled.startswith("For 9 months ahead, it has shown no skill")
    assert untested.startswith("For 15 to 18 months ahead, it is untested")


def test_a_forecast_from_before_the_last_value_is_called_old():
    behind = outlook("n", origin=date(2024, 10, 1), is_fallback=True)
    assert flags(behind) == ["Old forecast", "Fallback"]
    assert "2024-10" in cautions(behind)[0]
    assert flags(outlook("n")) == cautions(outlook("n")) == []
