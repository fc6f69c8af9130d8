import pytest
from pydantic import ValidationError

from cfingest.tables.settings import TableSettings
from tests.cfingest.tables.reading import read, refusal, values

LOG = "a,b,c,d,e\n2024-01-01,2024-02-01,sand,north,1\n2024-01-01,2024-02-01,sand,south,3\n"
WIDE = "month,Cement (bulk),Rebar 16*2,Sand\n2024-01,1,2,ask\n2024-02,3,4,5\n2024-03,3,4,5"


def test_columns_can_be_declared_by_heading_or_position():
    batch = read(LOG, period_column="B", key_columns=[4, "c"], value_columns="e", published_column=1)
    assert values(batch) == {"north | sand": {"2024-02": 1}, "south | sand": {"2024-02": 3}}
    assert batch.rows["published"].notna().all()


@pytest.mark.parametrize(("rule", "value"), [("mean", 2), ("first", 1), ("last", 3)])
def test_duplicates_are_settled_by_the_rule(rule, value):
    assert values(read(LOG, key_columns="c", duplicates=rule)) == {"sand": {"2024-01": value}}


def test_rows_can_be_kept_or_skipped():
    assert values(read(LOG, key_columns="c", where={"d": "South"})) == {"sand": {"2024-01": 3}}
    assert values(read(LOG, key_columns="c", skip_rows="south")) == {"sand": {"2024-01": 1}}


def test_series_are_kept_and_renamed_and_the_rest_is_not_read():
    batch = read(WIDE, series={"cement": "cement*", "rebar": ["Rebar 12", "rebar 16*2"]})
    assert [(name, info.title) for name, info in batch.series.items()] == [
        ("cement", "Cement (bulk)"),
        ("rebar", "Rebar 16*2"),
    ]
    assert not batch.failures


def test_a_wanted_series_that_has_gone_is_a_failure():
    assert "no series 'Sandd'; the nearest is 'Sand'" in read(WIDE, series=["Cement*", "Sandd"]).failures[0]
    assert "no series 'Glass'" in refusal(WIDE, series=["Glass"])
    assert "matches both" in refusal(WIDE, series={"all": "*"})


def test_a_declared_frequency_picks_its_rows():
    batch = read("period,x\n2021,1\n2021 Q4,2\n2021 DEC,3", frequency="quarter")
    assert values(batch) == {"x": {"2021-10": 2}}
    assert "longer than frequency" in refusal("period,x\n2021,1", frequency="month")


def test_the_header_row_and_the_separator_can_be_declared():
    text = "month^old\n2023-01^9\nmonth^x\n2024-01^1.320\n2024-02^?!"
    batch = read(text, separator="^", header_row=3, decimal=",", missing="?!", unit="EUR/t")
    assert (values(batch), batch.series["x"].unit) == ({"x": {"2024-01": 1320}}, "EUR/t")


def test_an_unknown_column_gets_the_nearest():
    assert "no column 'Sandd'; did you mean 'Sand'?" in refusal(WIDE, value_columns="Sandd")
    assert "no column 'monht'; did you mean 'month'?" in refusal(WIDE, period_column="monht")


@pytest.mark.parametrize("settings", [{"encoding": "klingon"}, {"period": "soon"}, {"table": 0}, {"shet": 1}])
def test_impossible_settings_are_refused(settings):
    with pytest.raises(ValidationError):
        TableSettings(**settings)
