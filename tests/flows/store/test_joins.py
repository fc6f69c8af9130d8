"""Feeds that write one series on different terms. Each series of a file is one case."""

import pytest

from flows.project.errors import UsageError
from flows.steps.store.corrections import accept
from tests.flows.store.loading import history, load, long, monthly, stored
from tests.projects import FILE_SOURCE

pytestmark = pytest.mark.slow

OTHER = FILE_SOURCE.replace("quotes", "other").replace("prices", "other") + "priority = 1"
HEADER = "month,unit,tax,item,price\n"


def rows(name, values, unit, first="2020-01", tax="excluded"):
    return long(monthly(first, **{name: values}), unit=unit, tax=tax).split("\n", 1)[1]


def test_a_second_source_is_converted_where_the_units_tell_and_otherwise_waits_for_a_factor(project):
    names = ("mass", "same", "taxed", "unlabelled")
    project.configure(sources=FILE_SOURCE + OTHER)
    second = [
        rows("mass", [0.72, 0.73], "USD/kg", "2020-02"),
        rows("same", [720, 730], "USD per tonne", "2020-02"),
        rows("taxed", [792, 803], "USD/t", "2020-02", "included"),
        rows("unlabelled", [0.72, 0.73], "", "2020-02"),
    ]
    project.write(HEADER + "".join(second), "other.csv")
    project.write(HEADER + "".join(rows(name, [700, 710], "USD/t") for name in names))
    project.run("2020-04-20")
    joined = pytest.approx([700, 720, 730])
    assert history(project) == {"mass": joined, "same": joined, "taxed": [700, 710], "unlabelled": [700, 710]}
    assert project.sql("select series, count(*) from held_values group by 1 order by 1") == [
        ("taxed", 2),
        ("unlabelled", 2),
    ]
    assert project.sql("select unit from series where series = 'mass'") == [("USD/t",)]
    assert any(
        "tax included" in text and "accept taxed --factor F" in text for text in project.alerts("held")
    )

    with pytest.raises(UsageError, match="costcast accept taxed --factor F"):
        accept(project.root)
    for name, factor in (("taxed", 1.01), ("unlabelled", 0.001), ("taxed", 1.1)):  # the first is mistyped
        assert len(accept(project.root, name, factor=factor)) == 2
    project.run("2020-04-21")
    assert history(project) == dict.fromkeys(names, joined)
    assert project.sql("select distinct round(last_price) from forecasts") == [(730,)]
    assert not project.alerts("held")


def test_an_alias_converts_purchases_that_were_stored_before_it_and_can_be_taken_back(project):
    header = "date,item,unit,quantity,price\n"
    tonnes = "2020-01-05,rebar,USD/t,1,700\n2020-02-03,rebar,USD/t,1,700\n2020-02-11,rebar,USD/t,2,700\n"
    kilos = (
        "2020-02-20,bars,USD/kg,1000,0.8\n2020-03-05,bars,USD/kg,500,0.75\n2020-03-25,bars,USD/kg,500,0.75\n"
    )
    load(project, header + tonnes + kilos)
    apart = history(project)
    project.configure('[series.rebar]\naliases = ["bars"]')
    project.ingest()
    assert history(project) == {"rebar": pytest.approx([700, 725, 750])}
    assert stored(project, "select unit from catalog") == [("USD/t",)]
    project.configure()
    project.ingest()
    assert history(project) == apart
