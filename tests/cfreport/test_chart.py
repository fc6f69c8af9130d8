"""What the chart says of a period, by mouse, finger and keyboard, against the snapshot."""

import pytest

from cfreport.series import month_number
from cfreport.wording import figure, period_text
from tests.reports import visiting

pytestmark = pytest.mark.slow
X_RANGE = "[...plots.values()].map(({scales: {x}}) => [x.min, x.max])[0]"


def true_figures(project, series):
    """What the chart should say of each period, by its month number."""
    step = project.one(f"select period_months from series where series = '{series}'")
    texts = {}
    for day, value, status in project.sql(
        f"select period, value, status from history where series = '{series}'"
    ):
        texts[day] = f"{'Actual' if status == 'final' else status.capitalize()} {figure(value)}"
    query = f"select period, p10, p50, p80, p90, is_tested from forecasts where series = '{series}'"
    for day, p10, p50, p80, p90, is_tested in project.sql(query):
        label = "Forecast" if is_tested else "Untested forecast"
        texts[day] = f"{label} {figure(p50)} 80% range {figure(p10)} to {figure(p90)} P80 {figure(p80)}"
    return {month_number(day): f"{period_text(day, step)} {texts[day]}" for day in sorted(texts)}


def open_chart(page, series):
    page.click(f"[data-series={series}] .name button")
    page.wait_for_function("[...plots].every(([canvas, plot]) => plot.width === canvas.clientWidth)")
    page.locator(".u-over").scroll_into_view_if_needed()


def place_of(page, month):
    """Where the month lies on the screen, if the axis is linear between its ends."""
    box, (first, last) = page.locator(".u-over").bounding_box(), page.evaluate(X_RANGE)
    return box["x"] + box["width"] * (month - first) / (last - first), box["y"] + box["height"] / 2


def readout(page):
    return page.text_content(".readout").strip()


@pytest.mark.parametrize("series", ["rebar", "tender", "output", "young"])
def test_the_arrow_keys_read_every_periods_own_figures(awkward, browser, report, series):
    expected = list(true_figures(awkward, series).values())
    with visiting(browser, report) as page:
        open_chart(page, series)
        page.locator(".canvas").press("Home")
        found = []
        for _ in expected:
            found.append(readout(page))
            page.keyboard.press("ArrowRight")
    assert found == expected


@pytest.mark.parametrize(("width", "has_touch"), [(1280, False), (360, True)])
def test_a_mouse_or_a_finger_reads_the_month_under_it(awkward, browser, report, width, has_touch):
    expected = true_figures(awkward, "rebar")
    origin = list(expected)[-25]
    with visiting(browser, report, width, has_touch=has_touch) as page:
        open_chart(page, "rebar")
        for month in (origin - 19, origin - 2, origin, origin + 1, origin + 23, origin - 8):
            (page.touchscreen.tap if has_touch else page.mouse.move)(*place_of(page, month))
            assert readout(page) == expected[month]


def test_it_zooms_by_dragging_buttons_and_keys_and_still_reads_true(awkward, browser, report):
    expected = true_figures(awkward, "rebar")
    origin = list(expected)[-25]
    with visiting(browser, report) as page:
        open_chart(page, "rebar")
        page.mouse.move(*place_of(page, origin - 6))
        page.mouse.down()
        page.mouse.move(*place_of(page, origin + 6), steps=3)
        page.mouse.up()
        assert page.evaluate(X_RANGE) == pytest.approx([origin - 6, origin + 6], abs=0.2)
        page.mouse.move(*place_of(page, origin + 2))
        assert readout(page) == expected[origin + 2]
        page.get_by_label("Zoom in").click()
        assert page.evaluate(X_RANGE) == pytest.approx([origin - 1, origin + 5], abs=0.2)
        for _ in range(5):
            page.locator(".canvas").press("-")
        assert page.evaluate(X_RANGE) == [min(expected), max(expected)]
        assert readout(page) == expected[origin + 2]
