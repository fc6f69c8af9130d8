"""A page for each tracked job: its cost against the budget over time, what moved it, and its open risks."""

from collections.abc import Sequence

from cfreport.sections import Bar, Bars, Line, Lines, Page, Section, Table, waterfall
from cfreport.series import grouped
from cfreport.wording import listing, share
from warehouse.job_report import (
    CauseRow,
    CorrectionRow,
    JobRow,
    PricingRow,
    RiskRow,
    cause_rows,
    correction_rows,
    job_rows,
    pricing_rows,
    risk_rows,
    unpriced_jobs,
)
from warehouse.queries import Database
from warehouse.report import has_view

CAUSES = {
    "prices": "Prices that came in",
    "forecast": "A changed forecast",
    "bill": "Edits to the bill",
    "orders": "Orders placed",
}


def job_pages(db: Database) -> list[tuple[JobRow, Page]]:
    if not (jobs := job_rows(db) if has_view(db, "jobs") else []):
        return []
    pricings, causes, risks = grouped(pricing_rows(db)), grouped(cause_rows(db)), grouped(risk_rows(db))
    corrections = grouped(correction_rows(db) if causes else [])
    return [
        (job, _page(job, pricings[job.job], causes[job.job], corrections[job.job], risks[job.job]))
        for job in jobs
    ]


def failed_jobs(db: Database) -> list[tuple[str, str]]:
    """Those that have never been priced, each with the reason."""
    return unpriced_jobs(db) if has_view(db, "jobs") else []


def money(amount: float) -> str:
    return f"{amount:z,.0f}"


def chance(probability: float) -> str:
    """Simulated futures cannot show that something is certain."""
    return "under 1%" if probability < 0.01 else "over 99%" if probability > 0.99 else f"{probability:.0%}"


def _page(
    job: JobRow,
    pricings: Sequence[PricingRow],
    causes: Sequence[CauseRow],
    corrections: Sequence[CorrectionRow],
    risks: Sequence[RiskRow],
) -> Page:
    currency, left = f" {job.currency}" if job.currency else "", job.budget - job.p50
    lead = [
        f"The expected cost (P50) is {money(job.p50)}{currency}: {money(abs(left))} "
        f"{'under' if left >= 0 else 'over'} the budget of {money(job.budget)}. The P80 is {money(job.p80)}, "
        f"and the chance of going over the budget is {chance(job.chance_over_budget)}.",
        f"It was last priced on {job.priced_at.date()}. "
        f"At the bill's own prices it is {money(job.base_cost)}. "
        + (f"Orders have committed {money(job.committed)}." if job.committed else "Nothing is ordered yet."),
    ]
    if job.recovered_p50 is not None:
        lead.append(
            f"These costs are before the contract's clauses, which recover {money(job.recovered_p50)} "
            f"at P50. The contractor keeps a cost of {money(job.net_p50)} at P50, and "
            f"{money(job.net_p80)} at P80."
        )
    warnings = [f"This pricing is old, as the job's files cannot be priced: {job.error}"] if job.error else []
    sections = [_history(job, pricings), _bridge(job, causes, corrections), _risks(risks)]
    sections += [Section("What the figures rest on", [job.notes])] if job.notes else []
    return Page(job.job, "a tracked job", lead, warnings, sections)


def _history(job: JobRow, pricings: Sequence[PricingRow]) -> Section:
    title = "Cost against the budget"
    if len(pricings) == 1:
        levels = {"Budget": job.budget, "Expected (P50)": job.p50, "P80": job.p80, "P90": job.p90}
        bars = [
            Bar(name, 0, cost - job.base_cost, money(cost), "total" if name == "Budget" else "")
            for name, cost in levels.items()
        ]
        return Section(title, [], [Bars("", bars, "Distance from the bill's own prices", is_wide=True)])
    _, days, *costs = zip(*pricings, strict=True)
    budget, p50, p80, p90 = ([round(cost, 2) for cost in column] for column in costs)
    lines = [Line("Budget", budget, "limit"), Line("Expected (P50)", p50), Line("P80", p80, "p80")]
    lines += [Line("P50 to P90", p50, "edge"), Line("P50 to P90", p90, "edge")]
    y_label = f"Final cost{f', {job.currency}' if job.currency else ''}"
    chart = Lines("", days, "day", lines, "Day of the pricing", y_label, height=280, is_wide=True)
    return Section(title, [], [chart])


def _bridge(job: JobRow, causes: Sequence[CauseRow], corrections: Sequence[CorrectionRow]) -> Section:
    title = "What has moved the expected cost"
    if not causes:
        return Section(title, ["This is the job's first pricing."])
    spans = {"Since the first pricing": [row.since_first for row in causes]}
    if any(row.since_previous != row.since_first for row in causes):
        spans["Since the previous pricing"] = [row.since_previous for row in causes]
    charts = []
    for span, amounts in spans.items():
        labels, total = [CAUSES.get(row.cause, row.cause) for row in causes], sum(amounts)
        steps = [(label, amount, f"{amount:+z,.0f}") for label, amount in zip(labels, amounts, strict=True)]
        bars = waterfall(steps, ("In all", total, f"{total:+z,.0f}"))
        caption = f"From {money(job.p50 - total)} to {money(job.p50)}."
        charts.append(Bars(span, bars, "Change in the P50", caption=caption, is_wide=len(spans) == 1))
    if not corrections:
        return Section(title, [], charts)
    line = (
        f"Prices were corrected: {listing([f'{row.series} on {row.moment.date()}' for row in corrections])}. "
        "The moves from prices and the forecast include those corrections, and may offset each other."
    )
    return Section(title, [line], charts)


def _risks(risks: Sequence[RiskRow]) -> Section:
    title = "The largest open risks"
    if not risks:
        return Section(title, ["No open line moves with a forecast."])
    columns = ["Item", "Moves with", "Still to order, P50", "P80", "Share of the risk"]
    rows = [[r.item, r.series, money(r.open_p50), money(r.open_p80), share(r.risk_share)] for r in risks]
    lines = ["By each line's share in the uncertainty of the total. Ordering these narrows the range most."]
    return Section(title, lines, [Table("", columns, rows, (0, 1), is_wide=True)])
