import pytest

from cfreport.jobs import chance, job_pages, money
from tests.projects import Folder, walks
from tests.reports import editable_copy, overflows, visiting
from warehouse.queries import Database

NAME = "tower <b> #2 & 钢"
BILL = """item,series,quantity,unit_price,start,end
<i>bars,rebar,900,700,2025-02,2025-03
mix,cement,50,90,2025-02,2025-03
"""


@pytest.fixture(scope="module")
def tracked(tmp_path_factory):
    """Priced three times, the last with an order, and then its bill is spoilt."""
    project, prices = Folder(tmp_path_factory.mktemp("tracked")), walks("rebar", "cement")
    project.configure(f'[[job]]\nname = "{NAME}"\nbill = "bill.csv"\nbase = "2024-06"\norders = "orders.csv"')
    project.write(BILL, "bill.csv")
    project.write("item,date,quantity,unit_price\nmix,2024-09-01,1,90\n", "orders.csv")
    for day in ("2024-10-20", "2024-12-20", "2025-01-20"):
        project.write(prices[prices.index < day[:7]])
        if day > "2025":
            project.write("item,date,quantity,unit_price\n<i>bars,2025-01-10,300,750\n", "orders.csv")
        project.run(day)
    project.write(BILL.replace("900", "many"), "bill.csv")
    project.run("2025-01-21")
    return project


@pytest.mark.slow
def test_a_jobs_page_has_the_snapshots_pricings_bridge_and_risks(browser, tracked):
    history = tracked.sql("select priced_at::date, budget, p50, p80, p90 from job_history")
    causes = dict(tracked.sql("select cause, sum(amount) from job_changes group by cause"))
    with visiting(browser, tracked.root / "published/report.html", width=360) as page:
        over = tracked.one("select chance_over_budget from jobs")
        assert page.locator("#jobs td").all_inner_texts()[1:] == [*map(money, history[-1][1:4]), chance(over)]
        assert not overflows(page)
        page.get_by_role("link", name=NAME).click()
        page.locator(".canvas").press("Home")
        assert (page.inner_text("h1"), len(history)) == (NAME, 3)
        for day, *costs in history:
            budget, p50, p80, p90 = map(money, costs)
            expected = f"{day} Budget {budget} Expected (P50) {p50} P80 {p80} P50 to P90 {p50} to {p90} "
            assert page.text_content(".readout") == expected
            page.keyboard.press("ArrowRight")

        amounts = [causes[cause] for cause in ("prices", "forecast", "bill", "orders")]
        amounts.append(history[-1][2] - history[0][2])
        assert page.locator(".bars").first.locator(".amount").all_inner_texts() == [
            f"{a:+z,.0f}" for a in amounts
        ]
        assert page.locator("#page td:first-child").all_inner_texts() == ["<i>bars", "mix"]
        assert "many" in page.inner_text("#page .caution")
        assert not overflows(page)


@pytest.mark.slow
def test_a_job_that_was_priced_once_has_bars_in_place_of_a_line(tracked):
    with editable_copy(tracked) as snapshot:
        snapshot.execute("delete from job_history where run_id < (select run_id from jobs)")
        snapshot.execute("delete from job_changes")
        ((job, page),) = job_pages(Database(snapshot))
    costs, bridge, *_ = page.sections
    assert [bar.text for bar in costs.figures[0].bars] == list(
        map(money, [job.budget, job.p50, job.p80, job.p90])
    )
    assert bridge.lines == ["This is the job's first pricing."]
