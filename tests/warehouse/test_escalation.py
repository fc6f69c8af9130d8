from datetime import date

import duckdb
import pytest

from costcast import Reader
from tests.projects import walks
from tests.snapshots import published

EVERY_MONTH = "from (select series_ as series, month_ as month, value_ as price from data.monthly_prices)"


@pytest.fixture(scope="module")
def prices(tmp_path_factory):
    return Reader(published(tmp_path_factory).root)


@pytest.mark.parametrize(
    ("months", "statuses", "is_forecast"),
    [
        (("2024-01", "2025-01"), ("final", "final"), False),
        (("2024-03", "2025-02"), ("imputed", "forecast"), True),
        (("2025-06", "2024-01"), ("forecast", "final"), True),
    ],
)
def test_escalation_says_what_it_rests_on(prices, months, statuses, is_forecast):
    found = prices.escalation_details("cement", *months)
    assert ((found.from_status, found.to_status), found.is_forecast) == (statuses, is_forecast)
    number = prices.sql("select escalation('cement', ?, ?)", months).iloc[0, 0]
    assert found.factor == found.to_price / found.from_price == number


def test_as_of_the_last_run_every_price_is_todays(prices):
    compared = prices.sql(f"select price, price_at(series, month, '2025-03-20') as asked {EVERY_MONTH}")
    assert len(compared) > 500
    assert compared["asked"].tolist() == pytest.approx(compared["price"].tolist())


def test_nothing_is_known_before_it_was_published(prices):
    with pytest.raises(duckdb.Error, match="no value or forecast of rebar for 2025-06 on 2025-02-19"):
        prices.escalation("rebar", "2024-01", "2025-06", as_of=date(2025, 2, 19))


@pytest.mark.slow
def test_a_past_answer_outlasts_new_months_a_revision_and_a_rebase(project):
    table, prices, answers = walks("steel"), Reader(project.root), {}
    revised = table.copy()
    revised.loc["2024-09", "steel"] += 1
    editions = {
        "2024-10-20": table[:"2024-09"],
        "2024-11-20": revised[:"2024-10"],
        "2025-01-20": revised * 1.5,
    }
    for day, edition in editions.items():
        project.write(edition)
        project.run(day)
        answers[day] = prices.escalation_details("steel", "2024-09", "2024-12")
    assert [answer.is_forecast for answer in answers.values()] == [True, True, False]
    assert len({answer.from_price for answer in answers.values()}) == 3
    for day, answer in answers.items():
        assert prices.escalation_details("steel", "2024-09", "2024-12", day) == pytest.approx(answer)


@pytest.mark.slow
def test_a_month_in_a_long_gap_is_priced_on_a_straight_line(project):
    table = walks("steel")
    project.write(table.drop(table["2023-02":"2023-10"].index))
    project.run("2025-01-20")
    found = Reader(project.root).escalation_details("steel", "2023-01", "2023-04")
    before, after = table.loc[["2023-01", "2023-11"], "steel"]
    assert found.to_status == "imputed"
    assert found.to_price == pytest.approx(0.7 * before + 0.3 * after)
    assert Reader(project.root).escalation_details("steel", "2023-01", "2023-04", "2025-01-20") == found
    with pytest.raises(duckdb.Error, match="no value or forecast"):  # the gap had no end yet
        project.one("select price_at('steel', '2023-04', '2023-10-20')")
