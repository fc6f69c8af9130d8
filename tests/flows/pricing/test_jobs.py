"""Tracked jobs, as the published views show them."""

import hashlib

import pytest

from costcast import Project
from flows.project.errors import UsageError
from flows.project.outputs import check_output
from tests.projects import walks

pytestmark = pytest.mark.slow

HEAD = "item,series,quantity,unit_price,start,end\n"
BILL = HEAD + "Bar,rebar,100,500,2025-04,2025-06\nSlab,cement,200,100,2025-05,2025-06\n"
ORDERS = "item,date,quantity,unit_price\n"
JOB = '[[job]]\nname = "tower"\nbill = "tower.csv"\nbase = "2024-12"\norders = "orders.csv"\n'
PRICES = walks("rebar", "cement")


@pytest.fixture
def tower(project):
    project.write(PRICES)
    project.write(BILL, "tower.csv")
    project.write(ORDERS, "orders.csv")
    project.configure(JOB)
    return project


def job(project, name="tower"):
    return Project(project.root).sql("from jobs where job = ?", [name]).iloc[0]


def changes(project):
    """Of the newest pricing, after checking that those of every pricing add up."""
    moves = project.sql("select run_id, p50 - lag(p50) over (order by run_id) from job_history order by 1")[
        1:
    ]
    sums = project.sql("select run_id, sum(amount) from job_changes group by 1 order by 1")
    assert dict(sums) == pytest.approx(dict(moves), abs=1e-6)
    return dict(
        project.sql(f"select cause, amount from job_changes where run_id = {moves[-1][0]} and amount <> 0")
    )


def test_a_job_is_priced_as_its_basket_and_only_when_something_changes(tower, monkeypatch):
    assert "priced 1 job" in tower.run("2025-01-20").notes
    total, first = Project(tower.root).basket("tower.csv", base="2024-12").iloc[-1], job(tower)
    assert first[["base_cost", "p50", "p80", "p90"]].tolist() == pytest.approx(total.iloc[1:].tolist())
    assert (first.budget, first.committed, first.chance_over_budget) == pytest.approx((first.p80, 0, 0.2))
    assert first.allowance_left == pytest.approx(first.p80 - first.p50)
    assert tower.sql("select line, item, series from job_lines") == [
        (2, "Bar", "rebar"),
        (3, "Slab", "cement"),
    ]
    assert first.bill_sha256 == hashlib.sha256(BILL.encode()).hexdigest()
    assert (tower.root / "state" / "bills" / first.bill_sha256).read_text() == BILL
    with pytest.raises(UsageError, match="reads or keeps"):
        check_output(tower.root, tower.root / "tower.csv")

    monkeypatch.setattr("flows.steps.jobs.update_snapshot", None)
    tower.run("2025-02-05")
    assert tower.one("select count(*) from job_history") == 1


def test_each_change_of_the_p50_is_put_down_to_its_cause(tower):
    tower.run("2025-01-20")
    budget, bar = job(tower).budget, tower.one("select p50 from job_lines where item = 'Bar'")
    tower.write(ORDERS + "bar,2025-01-21,100,520\nSlab,2025-02-10,50,90\n", "orders.csv")
    tower.run("2025-01-22")
    assert changes(tower) == pytest.approx({"orders": 52_000 - bar}, rel=0.05)
    assert tower.sql("select committed, p50, p90, risk_share from job_lines where item = 'Bar'") == [
        pytest.approx((52_000, 52_000, 52_000, 0))
    ]
    tower.run("2025-02-10")  # the second order's day has come
    assert (job(tower).committed, *changes(tower)) == (56_500, "orders")

    tower.write(BILL + "Permit,,1,700,,\n", "tower.csv")
    tower.run("2025-02-11")
    assert changes(tower) == pytest.approx({"bill": 700})

    expected = tower.one("select p50 from forecasts where series = 'cement' and horizon = 1")
    later = PRICES.copy()
    later.loc["2025-01"] = PRICES["rebar"].iloc[-1], expected * 1.04
    still_open = tower.one("select p50 - committed from job_lines where item = 'Slab'")
    tower.write(later)
    tower.write(BILL + "Permit,,1,1000,,\n", "tower.csv")
    tower.run("2025-02-20")
    found = changes(tower)
    assert found.pop("forecast") != 0
    assert found == pytest.approx({"prices": 0.04 * still_open, "bill": 300}, rel=0.01)
    assert job(tower).budget == budget
    assert len(list((tower.root / "state" / "bills").iterdir())) == 5


def test_the_budget_alert_opens_once_and_resolves(tower):
    for day, budget in (("20", 60_000), ("21", 61_000)):
        tower.configure(f"{JOB}budget = {budget}")
        tower.run(f"2025-01-{day}")
    (message,) = tower.alerts("budget")
    assert "tower will probably go over its budget of 60,000: the chance is 100%" in message
    tower.configure(f"{JOB}budget = 90_000")
    tower.run("2025-01-22")
    assert tower.sql("select resolved_at is null from alerts where kind = 'budget'") == [(False,)]


def test_a_bad_file_fails_its_job_alone_and_the_last_pricing_stands(tower):
    tower.configure(JOB + '[[job]]\nname = "shed"\nbill = "shed.csv"\nbase = "2024-12"')
    (problem,) = tower.run("2025-01-20").problems
    assert "job 'shed' could not be priced" in problem and "shed.csv cannot be read" in problem
    before = job(tower)

    tower.write(BILL, "shed.csv")
    tower.write(BILL.replace("200", "lots"), "tower.csv")
    for day in ("2025-01-21", "2025-01-22"):
        (problem,) = tower.run(day).problems
        assert "tower.csv, row 3 (quantity): 'lots' is not a number" in problem
    assert tower.alerts("job") == [problem] and job(tower).error in problem
    assert (job(tower).run_id, job(tower).p80, job(tower, "shed").p80) == (
        before.run_id,
        before.p80,
        before.p80,
    )

    tower.write(BILL, "tower.csv")
    assert "priced 1 job; 1 unchanged" in tower.run("2025-01-22").notes
    tower.configure(JOB)
    assert not tower.run("2025-01-23").problems and not tower.alerts("job")
    assert tower.sql("select job, error from jobs") == [("tower", None)]
