from datetime import date

import pytest

from cfreport.series import PublishedSeries, month_number
from cfreport.trust import cautions, flags, verdict
from warehouse.report import AccuracyRow, ForecastRow

LAST = date(2024, 12, 1)


def published(horizons, step=1, skill=0.0, **changes):
    """A letter for each horizon: S has skill, n has none, u is untested."""
    forecast = [
        ForecastRow("a", date(2025, 12, 1), at, 1, 2, 3, 4, letter == "S", letter != "u")
        for at, letter in enumerate(horizons, 1)
    ]
    facts = dict.fromkeys(["unit", "tax_basis", "note"]) | {"last_period": LAST, "origin": LAST}
    facts |= {"name": "a", "title": "a", "role": "price", "frequency": "monthly", "source": "quotes"}
    facts |= {"is_stale": False, "is_fallback": False, "last_value": 2, "base": 2, "step": step}
    facts |= {"this_month": month_number(LAST) + 1, "history": {}, "statuses": {}, "alerts": []}
    accuracy = [AccuracyRow("a", "backtest", 12, 9, 4.2, skill, 0.8)]
    return PublishedSeries(**facts | changes, forecast=forecast, accuracy=accuracy)


@pytest.mark.parametrize(
    ("horizons", "label"),
    [
        ("S" * 12 + "n", "Beats last price"),
        ("S" + "n" * 11, "Use the range"),
        ("n" * 12 + "S", "Use the range"),
        ("n" + "u" * 11, "Untested"),
        ("uuu", "Untested"),
    ],
)
def test_the_verdict_is_about_a_year_ahead(horizons, label):
    assert verdict(published(horizons)).label == label


@pytest.mark.parametrize(("skill", "words"), [(0.64, "Luck could explain"), (-0.1, "did at least as well")])
def test_an_unproven_forecast_gets_its_reason_and_no_figure_that_praises_it(skill, words):
    reason = verdict(published("n" * 12, skill=skill)).reason
    assert words in reason
    assert reason.count("%") == 1


def test_the_horizons_that_are_proven_are_named_in_months():
    assert verdict(published("SSnnSu", step=3)).reason.endswith("only for 3 to 6 and 15 months ahead.")


def test_a_forecast_from_before_the_last_value_is_called_old():
    behind = published("n", origin=date(2024, 10, 1), is_fallback=True)
    assert flags(behind) == ["Old forecast", "Fallback"]
    assert "2024-10" in cautions(behind)[0]
    assert flags(published("n")) == cautions(published("n")) == []


@pytest.mark.parametrize(("today", "raised"), [(date(2025, 12, 31), []), (date(2026, 1, 1), ["Expired"])])
def test_a_forecast_expires_when_its_month_is_over(today, raised):
    assert flags(published("n", this_month=month_number(today))) == raised
