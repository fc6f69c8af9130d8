"""A buyer's ledger and a job on it, through whole runs."""

import pytest

from costcast import Project
from flows.project.errors import UsageError
from tests.flows.store.loading import held, history, load
from tests.projects import walks

pytestmark = pytest.mark.slow

HEAD = "date,material,supplier,quantity,price\n"
TIMBER = HEAD + "".join(
    f"2024-{month}-12,Timber,Travis,300,{price}\n"
    for month, price in (("03", 3.3), ("06", 3.4), ("09", 3.45))
)
BILL = "item,series,quantity,unit_price,start,end\n"
JOB = '[[job]]\nname = "roof"\nbill = "bill.csv"\nbase = "2024-03"\n'
TODAY = "2025-01-20"


def basket(project, lines, base="2024-03"):
    project.write(BILL + lines, "bill.csv")
    return Project(project.root).basket(project.root / "bill.csv", base=base)


def report(project):
    return (project.root / "published/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("is_first_load", [True, False])
def test_a_new_suppliers_slip_is_held_back_until_it_is_corrected(project, is_first_load):
    if not is_first_load:
        load(project, TIMBER)
    load(project, TIMBER + "2024-12-09,Timber,Jewson,50,35.0")
    assert held(project) == {"Timber | Jewson": 1}
    load(project, TIMBER + "2024-12-09,Timber,Jewson,50,3.50")
    assert (held(project), history(project)["Timber | Jewson"]) == ({}, [3.5])


def test_the_other_suppliers_show_which_of_two_prices_is_the_slip(project):
    load(project, TIMBER + "2024-11-09,Timber,Jewson,50,35\n2024-12-09,Timber,Jewson,50,3.5")
    assert (held(project), history(project)["Timber | Jewson"]) == ({"Timber | Jewson": 1}, [3.5])


def test_a_stored_slip_is_corrected_at_once_and_the_jobs_page_says_so(project):
    project.configure(JOB)
    project.write(BILL + "Joists,Timber,1000,3.3,2024-12,2024-12", "bill.csv")
    slip = TIMBER + "2024-12-09,Timber,Jewson,50,35.0"
    load(project, slip)
    assert project.command("accept").returncode == 0
    project.run()
    assert project.one("select p50 from jobs") == pytest.approx(35_000)
    assert "Prices were corrected" not in report(project)
    project.write(slip.replace("35.0", "3.50"))
    project.run()
    assert project.one("select p50 from jobs") == pytest.approx(3500)
    assert "Prices were corrected: Timber | Jewson on" in report(project)


@pytest.mark.parametrize(("later", "suppliers"), [("ACME Ltd.", 1), ("Best", 2)])
def test_the_price_paid_last_counts_where_suppliers_never_overlap(project, later, suppliers):
    earlier = HEAD + "".join(f"2024-{month}-12,Concrete,Acme,100,160\n" for month in ("01", "03"))
    load(project, earlier, "2024-04-01")
    project.write(earlier + "".join(f"2024-{m}-12,Concrete,{later},100,184\n" for m in ("08", "10", "12")))
    project.run(TODAY)
    assert project.one("select count(*) from suppliers") == suppliers
    assert project.alerts("vanished") == []
    assert basket(project, "Slab,Concrete,1000,160,2024-09,2024-12")["p80"][0] == pytest.approx(184_000)


def test_a_material_takes_the_suppliers_whose_unit_is_its_own_however_it_is_spelled(project):
    project.write(
        "date,item,supplier,price,unit\n2024-03-15,Cement,Travis,£180,t\n2024-06-15,Cement,Travis,£185,t\n"
        "2024-09-15,Cement,Best,190,tonnes\n2024-11-13,Cement,Jewson,£6.60,bag"
    )
    project.run(TODAY)
    assert project.sql("select supplier from suppliers order by 1") == [("Best",), ("Travis",)]
    assert project.one("select max(value) from history where series = 'Cement'") == 190
    assert held(project) == {}


def test_few_purchases_rise_alike_and_fewer_have_the_wider_range(project):
    project.write(
        TIMBER + "2024-05-06,Board,Travis,5,9\n2024-11-02,Sand,Travis,5,48\n2024-12-22,Sand,Travis,5,49\n"
        "2024-12-22,Delivery,Travis,1,0\n2024-12-22,Discount,Travis,1,-50"
    )
    assert project.run(TODAY).problems == []
    query = "select series, [p50 / last_price, p90 / p50] from forecasts where horizon = 6"
    found = dict(project.sql(query))
    assert [found[name][0] for name in ("Board", "Sand", "Timber")] == pytest.approx([1.012] * 3, abs=0.001)
    assert found["Board"][1] > found["Sand"][1] > found["Timber"][1]
    assert "follows an index" not in report(project)
    assert project.alerts("stale") == []
    project.run("2025-09-01")
    assert "the source has nothing after 2024-12" in project.alerts("stale")[0]


def test_a_month_of_purchases_that_is_not_over_stops_no_output(project):
    project.write(TIMBER + "".join(f"2025-01-{day:02},Sand,Travis,5,48\n" for day in range(1, 16)))
    assert project.run(TODAY).problems == []
    assert project.command("run", "--as-of", TODAY).returncode == 0


def test_an_index_carries_a_quote_back_to_a_bills_base_and_all_other_rows_are_named(project):
    table = walks("steel", "fuel")
    table.loc["2024-09", "frame"] = 2150
    table.loc["2024-10":, "glass"] = table.loc["2024-10":, "board"] = [40, 41, 43]
    project.write(table)
    project.configure("[series]\nframe.follows = { steel = 0.6 }")
    project.run(TODAY)
    in_march = 0.4 + 0.6 * table["steel"]["2024-03"] / table["steel"]["2024-09"]
    priced = basket(project, "Frame,frame,1,2100,2024-09,2024-09")
    assert priced["p50"][0] == pytest.approx(2100 / in_march)
    assert "values carried by an index 100%" in " ".join(priced.attrs["notes"])
    with pytest.raises(
        UsageError, match=r"row 2 .*before glass begins.*`follows`.*Also row 3 .*before board"
    ):
        basket(project, "Panes,glass,1,40,2024-12,2024-12\nWalls,board,1,40,2024-12,2024-12")
    with pytest.raises(UsageError, match=r"row 2 .*'glas'.*Also row 3 .*'bord'"):
        basket(project, "Panes,glas,1,40,2024-12,2024-12\nWalls,bord,1,40,2024-12,2024-12")


def test_a_job_that_was_never_priced_has_its_error_and_a_waiting_order_is_named(project):
    project.write(TIMBER)
    project.configure(JOB + 'orders = "orders.csv"')
    project.write(BILL + "Joists,Timber,1000,3.3,2025-03,2025-03", "bill.csv")
    project.write("item,date,quantity,unit_price\nJoists,2052-02-03,100,3.5", "orders.csv")
    project.run(TODAY)
    ((name, p50, error),) = project.sql("select job, p50, error from jobs")
    assert (name, p50, "correct its year" in error) == ("roof", None, True)
    assert "Not priced" in report(project)
    project.write("item,date,quantity,unit_price\nJoists,2025-02-03,100,3.5", "orders.csv")
    project.run(TODAY)
    assert "not counted until then: row 2 (350 on 2025-02-03)" in project.one("select notes from jobs")
