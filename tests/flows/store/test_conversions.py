"""A series whose unit or tax basis changes. Each series of a file is one case."""

import pytest

from flows.project.errors import UsageError
from flows.steps.store.corrections import accept, retract
from tests.flows.store.loading import held, history, load, long, monthly, stored

pytestmark = pytest.mark.slow

PER_KG = [0.7012, 0.7051, 0.7083]
PER_TONNE = pytest.approx([701.2, 705.1, 708.3, 690])
UNITS = "select distinct unit from catalog"


def rows(name, values, labels, first="2020-01"):
    return long(monthly(first, **{name: values}), unit=labels).split("\n", 1)[1]


def test_accepting_a_new_unit_converts_the_history_for_good(project):
    header, names = "month,unit,item,price\n", ("mixed", "alone", "heading", "overlap", "euro", "relabelled")
    load(project, header + "".join(rows(name, PER_KG, "USD/kg") for name in names))

    def file(*more):
        return header + "".join(
            [
                rows("mixed", [*PER_KG, 690, *more], ["USD/kg"] * 3 + ["USD/t"] * (1 + len(more))),
                rows("alone", [690, *more], "USD/t", "2020-04"),
                rows("heading", [*PER_KG, 690, *more], "USD/t"),
                rows("overlap", [708.3, 690, *more], "USD/t", "2020-03"),
                rows("euro", [705.1, 708.3, 690, *more], "EUR/m3", "2020-02"),
                rows("relabelled", [*PER_KG, 0.69], "USD/t"),
            ]
        )

    load(project, file())
    assert history(project) == dict.fromkeys(names, PER_KG)
    accept(project.root)
    assert history(project) == dict.fromkeys(names, PER_TONNE) | {"relabelled": [*PER_KG, 0.69]}
    load(project, file(695))
    assert not held(project)
    for name in names[:-1]:
        assert history(project)[name] == pytest.approx([701.2, 705.1, 708.3, 690, 695])


def test_an_old_row_in_another_unit_is_converted_itself(project):
    table = long(monthly(rebar=[701.2, 0.7051, 708.3, 690]), unit=["USD/t", "USD/kg", "USD/t", "USD/t"])
    load(project, table)
    accept(project.root)
    load(project, table + "2020-05,USD/kg,rebar,0.695\n")
    assert history(project) == {"rebar": pytest.approx([701.2, 705.1, 708.3, 690, 695])}
    assert stored(project, UNITS) == [("USD/t",)]


def test_a_tax_basis_is_converted_by_an_overlap_or_by_a_factor_that_is_asked_for(project):
    load(project, long(monthly(cement=[100, 102, 104], sand=[50, 51, 52]), tax="excluded"))
    load(project, long(monthly("2020-03", cement=[117.52, 120], sand=[None, 60]), tax="included"))
    with pytest.raises(UsageError, match=r"tax basis changed.*costcast accept sand --factor F"):
        accept(project.root)
    assert history(project) == {"cement": pytest.approx([113, 115.26, 117.52, 120]), "sand": [50, 51, 52]}
    accept(project.root, "sand", factor=1.13)
    assert history(project)["sand"] == pytest.approx([56.5, 57.63, 58.76, 60])


def test_retracting_a_conversion_restores_the_unit(project):
    load(project, long(monthly(rebar=PER_KG), unit="USD/kg"))
    load(project, long(monthly("2020-04", rebar=[690]), unit="USD/t"))
    accept(project.root)
    retract(project.root, "another product", load=2)
    project.ingest()
    assert (history(project), stored(project, UNITS)) == ({"rebar": PER_KG}, [("USD/kg",)])


def test_an_index_takes_its_new_base_without_being_asked(project):
    load(project, long(monthly(ppi=[120, 121, 125]), unit="2015=100"))
    load(project, long(monthly("2020-03", ppi=[100, 101]), unit="2020=100"))
    assert history(project) == {"ppi": pytest.approx([96, 96.8, 100, 101])}


def test_a_factor_that_was_given_holds_until_the_source_takes_its_change_back(project):
    load(project, monthly(rebar=PER_KG))
    load(project, monthly(rebar=[*PER_KG, 690]))
    accept(project.root, "rebar", factor=1000)
    load(project, monthly(rebar=[*PER_KG, 690, 695]))
    assert history(project) == {"rebar": pytest.approx([701.2, 705.1, 708.3, 690, 695])}
    load(project, monthly(rebar=[*PER_KG, 0.69, 0.695]))
    assert history(project) == {"rebar": [*PER_KG, 0.69, 0.695]}


def test_a_unit_that_is_corrected_on_the_same_values_is_asked_about_at_once(project):
    load(project, long(monthly(rebar=PER_KG), unit="USD/t"))
    load(project, long(monthly(rebar=PER_KG), unit="USD/kg"))
    assert held(project) == {"rebar": 1}
    accept(project.root)
    project.ingest()
    assert (history(project), held(project)) == ({"rebar": PER_KG}, {})
    assert stored(project, UNITS) == [("USD/kg",)]
