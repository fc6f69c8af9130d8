"""Certificates, against the worked examples that are published for each form of contract."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook

from costcast import Project
from flows.pricing.certificate import certify
from flows.project.errors import UsageError
from tests.flows.pricing.contract import HEAD, contract
from tests.projects import walks

pytestmark = pytest.mark.slow

EXAMPLES = {  # in 2025-05
    "nec": (",1,10000,nec", 1066.67),
    "nec option C": (",1,10000,nec_c", 963.86),
    "gb index": (",1,1000,gb", 116),
    "gb band up": ("bar,1,3900,gb_band", 200),
    "gb band within": ("mesh,1,3900,gb_band", 0),
    "gb band down": ("wire,1,3900,gb_band", -105),
    "gb band, a high bid": ("bar,2,4100,gb_band", 2 * 95),
    "fidic": ("ppi,1,1000,fidic", 0.8 * 75),
    "excess": ("steel,1,1000,excess", 150),
    "excess of a fall": ("wire,1,1000,excess", -50),
    "trigger reached": ("plate,1,1000,massdot", 50),
    "trigger missed": ("mesh,1,1000,massdot", 0),
    "capped": (",1,1000,capped", 100),
    "late work": ("ppi,1,1000,late", 40),
    "blend": ("50% steel + 10% fuel,1,1000,latest", 140),
}


@pytest.fixture(scope="module")
def road(tmp_path_factory):
    return contract(tmp_path_factory)


def write_examples(road):
    rows = (
        f'"{item}",' + ",2025-05,2025-05,".join(cells.rsplit(",", 1)) for item, (cells, _) in EXAMPLES.items()
    )
    road.write(HEAD + "\n".join(rows), "road.csv")


def recalculated(sheet, cell):
    """A cell's value, from the few functions that the workbook uses."""
    value = sheet[cell].value
    if not str(value).startswith("="):
        return value
    formula = re.sub(
        r"[A-Z]+\d+(:[A-Z]+\d+)?", lambda cells: f"{'span' if cells[1] else 'cell'}('{cells[0]}')", value[1:]
    )
    functions = {"MAX": max, "MIN": min, "ABS": abs, "ROUND": round, "SUMPRODUCT": np.dot} | {
        "IF": lambda test, then, otherwise: then if test else otherwise,
        "SUM": lambda values: sum(value for value in values if not isinstance(value, str)),
        "cell": lambda name: recalculated(sheet, name),
        "span": lambda names: [recalculated(sheet, row[0].coordinate) for row in sheet[names]],
    }
    return eval(
        re.sub(r"IF\((ABS\(cell\('\w+'\)\)>.*?),(.*),1\)", r"((\2) if \1 else 1)", formula), functions
    )


def test_the_certificate_its_formulas_and_the_basket_all_give_the_published_examples(road):
    write_examples(road)
    expected = pytest.approx({item: amount for item, (_, amount) in EXAMPLES.items()}, abs=0.005)
    project = Project(road.root)
    assert (
        project.certificate("road", "2025-05").groupby("item")["adjustment"].sum()[list(EXAMPLES)].to_dict()
        == expected
    )
    assert project.basket("road.csv", "2024-10").set_index("item")["recovered_p50"][:-1].to_dict() == expected

    sheet = load_workbook(io.BytesIO(certify(road.root, "road", "2025-05").workbook()))["Certificate"]
    columns = {cell.value: cell.column_letter for cell in sheet[1]}
    cells = [(row[0].value, f"{columns['adjustment']}{row[0].row}") for row in sheet.iter_rows(min_row=2)]
    assert all(sheet[cell].data_type == "f" for _, cell in cells)
    amounts = pd.Series([recalculated(sheet, cell) for _, cell in cells], [item for item, _ in cells])
    assert amounts[:-1].groupby(level=0).sum().to_dict() == expected
    assert amounts["total"] == pytest.approx(amounts[:-1].sum())


def test_each_form_takes_its_own_months_index_and_shows_when_it_came_out(road):
    lines = (f"{clause},ppi,1,1000,2025-03,2025-03,{clause}\n" for clause in ("latest", "fidic", "nec"))
    road.write(HEAD + "".join(lines), "road.csv")
    rows = Project(road.root).certificate("road", "2025-03").drop_duplicates("item").set_index("item")[:-1]
    assert rows[["base_period", "period", "published"]].astype(str).T.to_dict("list") == {
        "latest": ["2024-10-01", "2025-03-01", "2025-04-15"],
        "fidic": ["2024-10-01", "2025-02-01", "2025-03-15"],  # 49 days before 31 March
        "nec": ["2024-09-01", "2025-02-01", "2025-03-15"],  # the newest that were out
    }


def test_a_revision_is_a_correction_unless_the_clause_takes_first_values(road, invoke):
    lines = (f"{clause},ppi,3,1000,2025-04,2025-06,{clause}\n" for clause in ("latest", "first", "final"))
    road.write(HEAD + "".join(lines), "road.csv")
    project = Project(road.root)
    april = project.certificate("road", "2025-04").set_index("item")
    assert april["adjustment"].tolist() == pytest.approx([75, 60, 75, 210])
    assert april["correction"].tolist() == pytest.approx([15, 0, 75, 90])
    assert april["status"].tolist()[:3] == ["final", "provisional", "final"]
    assert "Revised: ppi for 2025-04 from 106 to 107.5" in " ".join(april.attrs["notes"])

    june = project.certificate("road", "2025-06").set_index("item")
    assert june["adjustment"].dropna().tolist() == pytest.approx([80, 80, 0, 160])
    assert (str(june.loc["correction", "month"]), june.loc["correction", "correction"]) == (
        "2025-04-01",
        pytest.approx(15 + 75),
    )
    out = road.root / "june.xlsx"
    shown = invoke("certificate", "road", "--month", "2025-06", "-C", road.root, "--out", out).out
    assert "until their values are final: final. On today's values they come to 80.00" in shown
    assert "2025-04 +90.00" in shown and "Provisional values: ppi for 2025-06" in shown
    assert recalculated(load_workbook(out)["Corrections"], "D6") == pytest.approx(90)


@pytest.mark.parametrize(("month", "status"), [("2025-01", "imputed"), ("2025-08", "forecast")])
def test_a_value_that_no_source_published_is_never_used_silently(road, invoke, month, status):
    road.write(f"{HEAD}Bar,ppi,1,1000,2025-01,2025-09,latest", "road.csv")
    printed = invoke("certificate", "road", "--month", month, "--csv", "-C", road.root)
    assert pd.read_csv(io.StringIO(printed.out))["status"].dropna().tolist() == [status] * 2
    assert f"NOT FIT TO SETTLE ON. No source has published these: ppi for {month} is {status}" in printed.err


@pytest.mark.parametrize(
    ("job", "line", "message"),
    [
        ("raod", "ppi,1,1,2025,2025,latest", "Did you mean 'road'"),
        ("road", "ppi,1,1,2025,2025,", "No line of road.csv has a clause"),
        ("road", "ppi,1,1,2025,2025,fidik", r"row 2 \(Bar\): unknown clause 'fidik'. Did you mean 'fidic'"),
        ("road", ",1,1,2025,2025,latest", "has no weights, so the line needs a series"),
        ("road", "steel,1,3900,2025,2025,gb_band", "its price is 3,900, and steel was 100.00 in 2024-10"),
        ("road", "50% bar + 50% mesh,1,3900,2025,2025,gb_band", "not with a blend"),
    ],
)
def test_what_cannot_be_certified_is_refused(road, job, line, message):
    road.write(f"{HEAD}Bar,{line}", "road.csv")
    with pytest.raises(UsageError, match=message):
        Project(road.root).certificate(job, "2025-05")


def test_a_rebase_is_no_revision(project):
    """The Australian Bureau of Statistics' example: 177.0 becomes 95.4 on a base of 185.6."""
    index = 1.856 * walks("cpi")
    index.loc["2024-06"], index.loc["2024-12"] = 177.0, 194.7
    project.configure(
        '[[job]]\nname = "road"\nbill = "road.csv"\nbase = "2024-06"\n[clause.first]\nvalues = "first"'
    )
    project.write(f"{HEAD}Bar,cpi,1,1000,2024-12,2024-12,first", "road.csv")
    project.write(index[:-1])
    project.run("2024-12-20")
    project.write((index / 1.856).round(1))
    project.run("2025-01-20")
    row = Project(project.root).certificate("road", "2024-12").iloc[0]
    assert (round(row.base_value, 1), row.value, row.adjustment) == (95.4, 104.9, pytest.approx(100, abs=0.2))


JOB = '[[job]]\nname = "road"\nbill = "road.csv"\nbase = "2024-06"\n'


def test_a_sum_that_waited_is_listed_once_its_value_is_final_though_unchanged(project):
    def publish(last, day):
        months = pd.period_range("2023-01", last, freq="M")
        rows = (f"ppi,{m},{100 + (m - pd.Period('2024-06')).n},{'P' * (m == months[-1])}\n" for m in months)
        project.write("series,period,value,status\n" + "".join(rows))
        project.run(day)
        return Project(project.root).certificate("road", last).set_index("item")

    project.configure(f'{JOB}[clause.final]\nvalues = "final"')
    project.write(f"{HEAD}Bar,ppi,2,1000,2024-11,2024-12,final", "road.csv")
    assert publish("2024-11", "2024-12-20").loc["total", ["adjustment", "correction"]].tolist() == [0, 0]
    december = publish("2024-12", "2025-01-20")
    assert december.loc["total", ["adjustment", "correction"]].tolist() == pytest.approx([0, 50])
    notes = Project(project.root).certificate("road", "2024-11").attrs["notes"]
    assert "+50.00 to the 0.00 that could first be certified" in notes[1]
    assert "ppi for 2024-11 from provisional to final" in notes[1]


def test_carried_and_bridged_values_are_named_in_a_certificate_a_bill_and_a_job(project):
    prices = walks("steel", "gappy")
    prices["ours"] = (8 * prices["steel"])[["2022-02", "2022-10", "2023-06", "2024-01", "2024-06"]]
    prices.loc["2024-01":"2024-11", "gappy"] = np.nan
    project.write(prices)
    project.configure(f'{JOB}[clause.all]\n[series.ours]\nfollows = "steel"')
    lines = "Bar,ours,1,1000,2024-10,2024-10,all\nFee,gappy,1,3000,2024-09,2024-09,all"
    project.write(HEAD + lines, "road.csv")
    assert not project.run("2025-01-20").problems
    reader, ratio = Project(project.root), project.one("select escalation('ours', '2024-06', '2024-10')")
    assert ratio == pytest.approx(prices["steel"]["2024-10"] / prices["steel"]["2024-06"], rel=1e-3)

    october = reader.certificate("road", "2024-10")
    assert october["status"].tolist() == ["carried", "carried"]
    assert october["published"].isna().all()
    assert october["adjustment"].tolist() == pytest.approx([1000 * (ratio - 1)] * 2)
    assert "No source has published these: ours for 2024-10 is carried." in " ".join(october.attrs["notes"])
    assert reader.certificate("road", "2024-09").loc[0, ["base_status", "status"]].tolist() == ["imputed"] * 2

    bill = reader.basket("road.csv", "2024-06")
    assert bill.loc[0, ["p50", "net_p50"]].tolist() == pytest.approx([1000 * ratio, 1000])
    for notes in (" ".join(bill.attrs["notes"]), project.one("select notes from jobs")):
        assert "imputed values 75%" in notes and "values carried by an index 25%" in notes
