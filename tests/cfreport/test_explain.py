import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from cfreport.explain import explain, page_name
from cfreport.glossary import REASONS
from cfreport.report import report_html
from cfreport.wording import figure
from costcast.cli import app
from flows.project.errors import UsageError
from tests.projects import Folder, walks
from tests.reports import CHINESE, HOSTILE, editable_copy, overflows, visiting
from warehouse.errors import UnknownSeriesError
from warehouse.queries import Database


def told(folder, *arguments):
    command = ["explain", "-C", str(folder), *map(str, arguments)]
    return CliRunner().invoke(app, command, catch_exceptions=False).output


def test_it_gives_the_forecast_what_changed_the_members_and_the_record(awkward):
    before, now = awkward.sql(
        "select forecast from forecast_history "
        "where series = 'rebar' and period = '2025-12-01' order by run_id"
    )
    text = told(awkward.root, "rebar")
    assert f"The forecast for 2025-12 is {figure(*now)}" in text
    assert f"went from {figure(*before)} to {figure(*now)}" in text
    assert "published on 2024-10-20, from the data up to 2024-09" in text
    assert re.search(r"drift .* \d+%", text)
    assert re.search(r"3 months +1 published", text)


@pytest.mark.parametrize(
    ("series", "words"),
    [
        ("old", "Stale: the last value is for 2021-12"),
        ("young", "Untested. The history is too short"),
        ("margin", "Not forecast: "),
        ("cpi", "It is an indicator"),
        ("output", "The forecast for 2024 is"),
        ("tender", "The forecast for 2025-Q3 is"),
        ("REBAR, 20 mm", "(rebar), as of 2025-01-20"),
    ],
)
def test_each_kind_of_series_is_explained_as_what_it_is(awkward, series, words):
    assert words in told(awkward.root, series)


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_name_is_printed_as_it_is(awkward, name):
    assert told(awkward.root, name).startswith(f"{name}, as of")


def test_control_characters_do_not_reach_the_terminal(awkward, tmp_path):
    with editable_copy(awkward) as snapshot:
        snapshot.execute("update series set title = ?", ["\x1b[2Jgone"])
        snapshot.execute(f"attach '{tmp_path}/forecasts.duckdb' as copy; copy from database memory to copy")
    assert told(tmp_path, "rebar").startswith(r"\x1b[2Jgone")


def test_a_misspelt_series_gets_the_nearest_name(awkward):
    with pytest.raises(UnknownSeriesError, match="Did you mean 'rebar'"):
        told(awkward.root, "rebbar")


def test_html_is_written_from_a_copy_of_published_alone(awkward, tmp_path):
    copy = shutil.copytree(awkward.root / "published", tmp_path / "copy")
    assert f"Wrote {copy / 'explain-rebar.html'}" in told(copy, "rebar", "--html")
    told(copy, "rebar", "--out", tmp_path / "mine.html")
    assert (tmp_path / "mine.html").read_bytes() == (copy / "explain-rebar.html").read_bytes()


@pytest.mark.parametrize(
    ("out", "cause"),
    [
        ("prices.csv", "must end in .html"),
        ("no/a.html", "no folder"),
        ("published/report.html", "reads or keeps"),
    ],
)
def test_an_unfit_out_is_refused(awkward, out, cause):
    with pytest.raises(UsageError, match=cause):
        told(awkward.root, "rebar", "--out", awkward.root / out)


@given(st.text(min_size=1) | st.sampled_from([*HOSTILE, "../..", "钢" * 500]))
def test_a_page_name_is_one_short_file_name_of_its_own(series):
    name = page_name(series)
    assert re.fullmatch(r"[\w-]+\.html", name)
    assert Path(name).name == name
    assert len(name.encode()) < 255
    assert name != page_name(f"{series}/")


@pytest.mark.slow
def test_the_papers_figures_are_drawn_with_hostile_inputs_as_text(browser, tmp_path):
    project, cement = Folder(tmp_path / "project"), HOSTILE[0]
    prices = walks(cement, "sand", "noise", first="2020-01")
    prices["concrete"] = np.round(0.6 * prices[cement] + 0.3 * prices["sand"] + 0.1 * prices["noise"], 2)
    related = f'["{cement}", "sand"]'
    project.write(prices.drop(columns="noise"))
    project.configure(
        f'[series.concrete]\nmodels = ["hybrid", "pinn", "svr"]\ninputs = {related}\ndrivers = {related}'
    )
    project.run("2025-01-20")
    told(project.root, "concrete", "--out", tmp_path / "page.html")
    assert f"It leans most on {cement}" in told(project.root, "concrete")
    assert "It feeds the forecast of concrete." in told(project.root, "sand")
    with visiting(browser, tmp_path / "page.html", width=360) as page:
        assert {
            "Price and trend",
            "Swing 1",
            "VMD mode 1",
            "Predicted against actual",
            "Importance",
            f"Response to {cement}",
            "Grey relational grades",
            "Search for C and gamma",
        } <= set(page.locator("figure h3").all_inner_texts())
        assert cement in page.locator(".bars span").all_text_contents()
        assert page.locator(".heat td", has_text="★").count() == 1
        for label in (".x-label", ".y-label"):
            texts = page.locator(f".chart {label}").all_inner_texts()
            assert len(list(filter(None, texts))) == page.locator("canvas").count() > 5
        assert page.locator("main img").count() == 0
        assert not overflows(page)


def test_it_starts_from_the_reasons_as_words_and_as_a_waterfall_that_ends_at_the_forecast(awkward):
    last, forecast = awkward.sql(
        "select last_price, p50 from forecasts where series = 'rebar' and horizon = 12"
    )[0]
    amounts = {"markets": 5, "weather": -2, "inputs": 1e-13, "trend": forecast - last - 3}
    with editable_copy(awkward) as snapshot:
        snapshot.execute("delete from forecast_reasons")
        for reason, amount in amounts.items():
            snapshot.execute(
                "insert into forecast_reasons values ('rebar', null, 12, ?, ?)", [reason, amount]
            )
        snapshot.execute(
            "insert into model_details (series, model, kind, term, value) "
            "values ('rebar', 'drift', 'market', 'cpi', 1)"
        )
        why = explain(Database(snapshot), "rebar")[1].sections[0]
    *steps, total = why.figures[0].bars
    assert {bar.label: bar.end - bar.start for bar in steps} == pytest.approx(
        {"Markets": 5, "Weather": -2, "Trend": amounts["trend"]}, abs=0.01
    )
    assert [bar.start for bar in steps] == pytest.approx([0, *(bar.end for bar in steps[:-1])], abs=0.01)
    assert (steps[-1].end, total.end) == pytest.approx([forecast - last] * 2, abs=0.01)
    assert f"Markets, +5.00 (+{5 / last:.1%}): {REASONS['markets']}, mostly in cpi." in why.lines
    assert f"Why {figure(forecast)} for 2025-12\nFrom {figure(last)} " in told(awkward.root, "rebar")


def test_a_snapshot_from_before_reasons_and_jobs_is_still_explained(awkward):
    with editable_copy(awkward) as snapshot:
        snapshot.execute(
            "drop table forecast_reasons; drop table jobs; alter table data.alerts drop affected"
        )
        snapshot.execute("alter table model_forecasts drop description")
        assert explain(Database(snapshot), CHINESE)[1].warnings
        assert "Rebar, 20 mm" in report_html(Database(snapshot))


def test_rounding_noise_is_not_drawn_and_models_are_described_from_the_snapshot(awkward):
    with editable_copy(awkward) as snapshot:
        snapshot.execute(
            "insert into model_details by name select series, 'hybrid' as model, kind, "
            "term, period, size * sin(value) as value "
            "from history, (values ('component', 'imf1', 2), ('component', 'jumps', 3e-13), "
            "('mode', 'mode1', 1)) as parts (kind, term, size)"
        )
        snapshot.execute("update model_forecasts set model = 'oracle' where model = 'drift'")
        _, page = explain(Database(snapshot), "rebar")
    *_, models, hybrid = page.sections
    assert [chart.title for chart in hybrid.figures] == ["Swing 1", "VMD mode 1"]
    assert ["oracle", "carries on the average trend"] in [row[:2] for row in models.figures[0].rows]
