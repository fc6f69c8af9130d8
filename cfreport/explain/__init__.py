"""Each series' forecast, explained from the snapshot alone."""

import hashlib
import re
from collections.abc import Iterator, Sequence

from cfreport import trust
from cfreport.explain import hybrid, pinn, svr
from cfreport.explain.details import ModelDetails
from cfreport.explain.following import relation_lines, suppliers_section, tie_section
from cfreport.explain.reasons import reasons_section
from cfreport.explain.record import models_section, record_section
from cfreport.explain.summary import changes_section, source_line, summary_lines
from cfreport.price_chart import price_chart
from cfreport.sections import Page, Section
from cfreport.series import PublishedSeries, grouped, read_series
from cfreport.wording import command, unknown
from warehouse import explain as queries
from warehouse.errors import UnknownSeriesError
from warehouse.export import series_titles
from warehouse.following import published_relations, published_suppliers, tie_figures
from warehouse.queries import Database
from warehouse.report import earlier_forecasts, has_view, source_rows

NAME_LENGTH = 50
MODEL_SECTIONS = {"hybrid": hybrid.section, "pinn": pinn.section, "svr": svr.section}


def explain(db: Database, name: str) -> tuple[PublishedSeries, Page]:
    """`name` is a series' name or, if only one has it, its title; capitals need not match."""
    (series,) = read_series(db, _find(dict(series_titles(db)), name))
    (page,) = explain_series(db, [series], with_model_charts=True)
    return series, page


def explain_series(
    db: Database, chosen: Sequence[PublishedSeries], *, with_model_charts: bool
) -> Iterator[Page]:
    only = chosen[0].name if len(chosen) == 1 else None
    titles = dict(series_titles(db))
    sources = {row.source: row for row in source_rows(db)}
    reasons = grouped(queries.reason_rows(db, only=only) if has_view(db, "forecast_reasons") else [])
    markets = grouped(queries.market_rows(db, only=only))
    members = grouped(queries.member_rows(db, only=only))
    skips = grouped(queries.skip_rows(db, only=only))
    previous = {row.series: row for row in queries.previous_forecasts(db, only=only)}
    earlier = grouped(earlier_forecasts(db, only=only))
    outcomes = grouped(queries.outcome_rows(db, only=only))
    inputs = grouped(queries.input_rows(db, only=only))
    details = grouped(queries.detail_rows(db, only=only) if with_model_charts else [])
    has_relations = has_view(db, "suppliers")  # a snapshot of an earlier version has none
    relations = {row.series: row for row in published_relations(db, only=only)} if has_relations else {}
    suppliers = grouped(published_suppliers(db, only=only) if has_relations else [])
    ties = grouped(tie_figures(db, only=only))
    for series in chosen:
        name, sections = series.name, []
        if reasons[name]:
            followed = [titles.get(market, market) for _, market in markets[name]]
            sections.append(reasons_section(series, reasons[name], followed))
        source = source_line(series, sources.get(series.source))
        if series.history:
            sections.append(Section("Prices", [], [price_chart(series, earlier[name], source)]))
        lead = summary_lines(series, [titles[row.feeds] for row in inputs[name]])
        if relation := relations.get(name):
            lead[1:1] = relation_lines(series, relation)
            if ties[name] and relation.follows and not series.material:
                sections.append(tie_section(relation, ties[name]))
        if suppliers[name]:
            sections.append(suppliers_section(series, suppliers[name]))
        if series.forecast:
            sections.append(changes_section(series, previous.get(name)))
            sections.append(record_section(series, outcomes[name]))
            more = (
                [] if with_model_charts else [f"{command('explain', name, '--html')} adds their own charts."]
            )
            sections.append(models_section(series, members[name], skips[name], more))
            for model, section in MODEL_SECTIONS.items():
                if rows := [row for row in details[name] if row.model == model]:
                    sections.append(section(ModelDetails(series, rows, members[name], titles)))
        yield Page(
            series.title,
            "" if name == series.title else name,
            lead,
            [*(alert.message for alert in series.alerts), *trust.cautions(series)],
            [section for section in sections if section.lines or section.figures],
        )


def page_name(series: str) -> str:
    """A file name that is safe anywhere, and differs between series.

    >>> page_name("rebar"), page_name("../a b")
    ('explain-rebar.html', 'explain-a-b-2c2c79.html')
    """
    stem = "-".join(re.findall(r"\w+", series))[:NAME_LENGTH]
    if stem != series:
        stem += "-" + hashlib.sha256(series.encode()).hexdigest()[:6]
    return f"explain-{stem}.html"


def _find(titles: dict[str, str], name: str) -> str:
    if name in titles:
        return name
    alike = [
        series for series, title in titles.items() if name.casefold() in (series.casefold(), title.casefold())
    ]
    if len(alike) != 1:
        raise UnknownSeriesError(unknown("series", name, titles))
    return alike[0]
