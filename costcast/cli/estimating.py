"""Commands for estimators: basket and whatif."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from costcast.cli.options import HERE, Csv, Folder, Sheet
from costcast.cli.terminal import complain, progress, say, show_csv, show_table

app = typer.Typer()


@app.command()
def basket(
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    base: Annotated[
        str, typer.Option(metavar="MONTH", help="The month of the bill's prices, such as 2025-01.")
    ],
    curve: Annotated[
        str, typer.Option(help="Spending from start to end: even, s-curve or midpoint.")
    ] = "even",
    assume: Annotated[
        list[str] | None, typer.Option(metavar="STEP", help="A known step, such as rebar=+25%@2026-03.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Write a workbook for audit to this .xlsx file.")
    ] = None,
    sheet: Sheet = None,
    decimal: Annotated[
        str | None, typer.Option(metavar="MARK", help="The bill's decimal mark: . or ,")
    ] = None,
    day_first: Annotated[
        bool | None,
        typer.Option("--day-first/--month-first", help="How to read 01/02/2026.", show_default=False),
    ] = None,
    csv: Csv = False,
    folder: Folder = HERE,
) -> None:
    """Escalate a bill of materials to P50, P80 and P90.

    FILE is a CSV or a workbook with the columns item, series, quantity, unit_price, start and end. It may
    also have curve, price_date, fixed_until, annual_rate and carrying_cost.
    """
    from cfmodels.costing.escalation import CURVES
    from cfreport.wording import unknown
    from costcast.basket import screen
    from costcast.basket.bill import parse_curve, read_bill
    from costcast.basket.months import parse_month
    from costcast.basket.pricing import price
    from flows.project.errors import UsageError
    from warehouse.snapshot import find_snapshot

    if not file.exists() and (folder / file).exists():
        file = folder / file
    if not (spending := parse_curve(curve)):
        raise UsageError(unknown("curve", curve, CURVES))
    if decimal not in (None, ".", ","):
        raise UsageError(f"--decimal takes . or , and not '{decimal}'.")
    month = parse_month(base, "--base")
    bill = read_bill(file, month, curve=spending, sheet_name=sheet, decimal=decimal, day_first=day_first)
    if out and (out.suffix.lower() != ".xlsx" or (out.exists() and out.samefile(file))):
        raise UsageError("--out takes an .xlsx file other than the bill, such as estimate.xlsx.")
    priced, now = price(bill, find_snapshot(folder), assume or ()), datetime.now(UTC).replace(tzinfo=None)
    (screen.show_as_csv if csv else screen.show)(priced, now)
    if out:
        from costcast.basket.audit import write_audit

        write_audit(priced, out, now)
        (complain if csv else say)(f"Wrote {out}")


@app.command()
def whatif(
    series: Annotated[str, typer.Argument(metavar="SERIES")],
    changes: Annotated[list[str], typer.Argument(metavar="INPUT=+10%...")],
    csv: Csv = False,
    folder: Folder = HERE,
) -> None:
    """Show the PINN's or the SVR's forecast if its inputs change, beside its baseline."""
    from cfmodels.series import first_day
    from cfreport.wording import figure, period_text
    from costcast.changes import parse_change
    from flows.project.errors import UsageError

    shares = dict(parse_change(text, "cement=+10%") for text in changes)
    if len(shares) < len(changes):
        raise UsageError("An input is named twice. Give each one change.")
    from flows.modelling.scenarios import run_scenario

    with progress("whatif"):
        target, model, answer = run_scenario(folder, series, shares)
    before, after = answer.baseline.median.tolist(), answer.scenario.median.tolist()
    periods = [first_day(target.end + target.step * ahead) for ahead in range(1, len(before) + 1)]
    rows = [(day, old, new, new / old - 1) for day, old, new in zip(periods, before, after, strict=True)]
    columns = ["period", "baseline", "scenario", "change"]
    if csv:
        show_csv(columns, rows)
    else:
        supposed = " and ".join(f"{name} {100 * share:+g}%" for name, share in shares.items())
        say(f"{series} by the {model.upper()}, with {supposed} from the next period on:\n")
        shown = [[period_text(day, target.step), figure(a), figure(b), f"{c:+z.1%}"] for day, a, b, c in rows]
        show_table(columns, shown, right=columns[1:])
        say(f"\nBoth are the {model.upper()}'s own medians. The published forecast combines several models.")
    for warning in answer.warnings:
        (complain if csv else say)(f"warning: {warning}")
