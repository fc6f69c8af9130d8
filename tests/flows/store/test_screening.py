"""Roundings, rebases, slips and wrong files. Each series of a table is one case."""

import numpy as np
import pandas as pd
import pytest

from flows.steps.store.corrections import accept, retract
from tests.flows.store.loading import as_lists, held, history, load, long, monthly, stored
from tests.projects import Folder, walks

pytestmark = pytest.mark.slow

CALM = walks("x", first="2020-01", last="2029-12")["x"].to_numpy()


def off(count, **factors):
    values = CALM[:count].copy()
    for position, factor in factors.items():
        values[int(position[2:])] *= factor
    return values.round(4)


def test_a_more_precise_value_is_always_news_and_a_rounded_export_is_not(project):
    exact = (1.44 + 0.01 * np.arange(12)).round(2)
    load(
        project,
        monthly(flat=[2] * 12, export=exact.round(), kept=exact, undone=[2] * 9 + [2.4] * 3, low=[1] * 12),
    )
    right = monthly(flat=[2] * 9 + [2.4] * 3, export=exact, kept=exact, undone=[2] * 12, low=[0.55] * 12)
    load(project, right.assign(kept=exact.round()))
    assert history(project) == as_lists(right)


def test_a_short_file_rebases_the_older_months_only_with_proof(project):
    steps = [80] * 12 + [90] * 12 + [95] * 2
    taxed = np.r_[CALM[:24], 1.13 * CALM[24:36]].round(2)
    before = monthly(steps=steps + [100] * 10, level=steps[:24] + [100] * 12, taxed=taxed)
    right = monthly(steps=steps + [110] * 10, level=steps[:24] + [110] * 12, taxed=CALM[:36])
    overlaps = {f"index{count}": count for count in (2, 3, 5, 12)}
    load(project, before.assign(**dict.fromkeys(overlaps, CALM[:36])))
    rebased = (0.8 * CALM[:36]).round(2)
    windows = {
        name: np.where(np.arange(36) < 36 - count, np.nan, rebased) for name, count in overlaps.items()
    }
    load(project, right.assign(**windows).tail(12))
    assert history(project) == as_lists(right) | dict.fromkeys(overlaps, pytest.approx(rebased, rel=1e-3))
    assert stored(project, "select count(*) from observations where load_id = 2 and feed_id = 1") == [(10,)]


def test_earlier_slips_do_not_switch_the_checks_off(project):
    slips = {"at5": 3, "at9": 1 / 3}
    first = off(120, at0=0.1, at1=0.1, at2=0.1)
    load(project, monthly(zero=off(24, **slips), huge=off(24, **slips), early=first), "2024-01-20")
    assert held(project) == {"early": 3}
    table = monthly(zero=off(25, **slips, at24=0), huge=off(25, **slips, at24=1000), early=CALM)
    load(project, table, "2024-01-21")
    assert held(project) == {"zero": 1, "huge": 1}
    assert history(project)["early"] == CALM[:48].tolist()


def test_an_indicators_slip_is_held_on_a_first_load_and_later(project):
    project.configure(
        '[series.cpi]\nrole = "indicator"\n[series.m2]\nrole = "indicator"\n[series.ytd]\ncumulative = true'
    )
    counted = np.arange(25) % 12 + 1
    load(project, monthly(cpi=off(8, at4=10), m2=off(24, at7=3), ytd=off(24) * counted[:24]))
    assert held(project) == {"cpi": 1}
    load(project, monthly(cpi=off(9), m2=off(25, at7=3, at24=10), ytd=off(25, at24=10) * counted))
    assert held(project) == {"m2": 1, "ytd": 1}


def test_a_load_that_is_mostly_wrong_is_held_whole(project):
    right = (walks("cement", "rebar", "sand", "granite", "lime") * [1, 6.5, 0.2, 0.21, 1]).round(2)
    load(project, right[:30])
    wrong = right.set_axis(["rebar", "cement", "granite", "sand", "lime"], axis=1)
    load(project, wrong.assign(lime=(right["lime"] * np.linspace(2, 4, 36)).round(2)))
    assert (history(project), held(project)) == (as_lists(right[:30]), dict.fromkeys(right, 36))
    accept(project.root, "sand")
    load(project, right)
    assert (history(project), held(project)) == (as_lists(right), {})


def test_swapped_headings_in_real_prices_leave_nothing_behind(project, shared):
    right = pd.read_csv(shared / "data/panels/singapore.csv", index_col=0).tail(120)
    for table in (right, right.rename(columns={"cement": "rebar", "rebar": "cement"}), right):
        load(project, table)
        assert history(project) == as_lists(right)


def test_accepting_a_run_of_far_off_values_rescales_only_a_whole_history(project):
    load(project, monthly(tail=CALM[:24], whole=CALM[:24]))
    table = monthly(tail=np.r_[CALM[:19], 10 * CALM[19:24]], whole=np.r_[[np.nan] * 12, 10 * CALM[12:24]])
    load(project, table.round(2))
    accept(project.root)
    assert history(project) == {"tail": pytest.approx(table["tail"]), "whole": pytest.approx(10 * CALM[:24])}


def test_a_retracted_value_comes_back_when_the_file_is_right_again(project):
    right = monthly(cement=[118, 118.5, 119.2, 119.4])
    load(project, right, "2020-06-01")
    load(project, right.replace(119.2, 191.2), "2020-06-02")
    retract(project.root, "a slip", series="cement", period="2020-03")
    load(project, monthly(cement=[118, 118.5, 191.2, 119.4, 120]), "2020-06-03")
    assert held(project) == {"cement": 1}
    load(project, monthly(cement=[118, 118.5, 119.2, 119.4, 120]), "2020-06-04")
    assert history(project) == {"cement": [118, 118.5, 119.2, 119.4, 120]}
    march = "select value from known_at('{}') where period = '2020-03-01' and status = 'final'"
    assert [stored(project, march.format(f"2020-06-0{day}")) for day in (2, 3)] == [[(191.2,)], []]


@pytest.mark.parametrize("factor", [2, 10])
def test_a_retracted_loads_good_values_come_back_once_its_file_is_corrected(project, factor):
    right = monthly(cement=CALM[:14], sand=CALM[20:34])
    load(project, right[:12])
    load(project, right.assign(cement=off(14, at12=factor)))
    retract(project.root, "wrong file", load=2)
    project.ingest()
    assert history(project) == as_lists(right[:12])
    load(project, right)
    assert history(project) == as_lists(right)


def test_a_label_in_other_capitals_is_the_same_series(project):
    right = monthly(sand=CALM[:14])
    load(project, right[:12])
    load(project, right[:13].rename(columns={"sand": "SAND"}))
    load(project, long(right).replace("2021-02,sand", "2021-02,Sand "))
    assert history(project) == as_lists(right)
    assert stored(project, "select count(*) from vanished") == [(0,)]


def test_a_wrong_first_file_leaves_no_trace_in_the_forecasts_once_its_correction_is_accepted(
    project, tmp_path
):
    right, fresh = walks("cement", "rebar") * [1, 7], Folder(tmp_path / "fresh")
    load(project, right.set_axis(["rebar", "cement"], axis=1), "2025-01-20")
    load(project, right, "2025-01-21")
    accept(project.root)
    fresh.write(right)
    for each in (project, fresh):
        each.run("2025-01-22")
    for query in ("from history", "select series, period, p10, p50, p90 from forecasts", "from accuracy"):
        assert project.sql(f"{query} order by all") == fresh.sql(f"{query} order by all")
    believed = "select value from history_as_of('2025-01-20') where series = 'rebar' order by period"
    assert [value for (value,) in project.sql(believed)] == right["cement"].tolist()
