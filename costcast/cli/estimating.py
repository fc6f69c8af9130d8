"""Commands for estimators: basket, certificate and whatif."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from costcast.cli.options import HERE, Csv, Folder, Sheet
from costcast.cli.terminal import complain, progress, say, show_csv, show_table

if TYPE_CHECKING:
    from flows.pricing.summary import Table

app = typer.Typer()

Out = Annotated[Path | None, typer.Option(dir_okay=False, help="Write a workbook to this .xlsx file.")]


@app.command()
def basket(
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    base: Annotated[
        str, typer.Option(metavar="MONTH", help="The month of the bill's prices, such as 2025-01.")
    ],
    curve: Annotated[
        str | None, typer.Option(help="Spending from start to end: even (the default), s-curve or midpoint.")
    ] = None,
    by: Annotated[str | None, typer.Option(metavar="code|series|year", help="Roll the lines up.")] = None,
    percentile: Annotated[
        float | None, typer.Option(metavar="P", help="Set the allowance at this percentile, in place of 80.")
    ] = None,
    currency: Annotated[str | None, typer.Option(metavar="CODE", help="Convert to this currency.")] = None,
    assume: Annotated[
        list[str] | None,
        typer.Option(metavar="STEP", help="A known step: rebar=+25%@2026-03, or rebar=+400."),
    ] = None,
    replay: Annotated[
        str | None,
        typer.Option(metavar="MONTH", help="Price under the moves that really followed this month."),
    ] = None,
    out: Out = None,
    tax: Annotated[
        str | None,
        typer.Option(metavar="excluded|included", help="Which prices and series, where both are given."),
    ] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="HEADING=FIELD", help="What a heading means: Menge=quantity.")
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
    also have amount, currency, code, specification, clause, curve, price_date, fixed_until, annual_rate,
    carrying_cost, and a column for each month's spending.
    """
    from flows.pricing import summary
    from flows.pricing.basket import find_bill, price_file
    from flows.pricing.options import BasketOptions

    options = BasketOptions(
        base=base,
        curve=curve,
        by=by,
        percentile=percentile,
        currency=currency,
        tax=tax,
        replay=replay,
        assume=assume or (),
        columns=column or (),
        sheet=sheet,
        decimal=decimal,
        day_first=day_first,
    )
    _check_out(out, folder, find_bill(file, folder))
    priced = price_file(file, folder, options)
    paragraphs = summary.paragraphs(priced)
    if csv:
        show_csv(*summary.csv_table(priced))
        if priced.scenario:
            complain(f"The CSV has the {summary.scenario_name(priced)} figures. The baseline is:")
    else:
        _show(summary.heading(priced), summary.tables(priced))
    for paragraph in paragraphs:
        complain("\n".join(paragraph)) if csv else say("\n" + "\n".join(paragraph))
    if out:
        from flows.pricing.audit import workbook

        _write(out, workbook(priced), complain if csv else say)


@app.command()
def certificate(
    job: Annotated[str, typer.Argument(metavar="JOB")],
    month: Annotated[
        str, typer.Option("--month", metavar="MONTH", help="The month of the work, such as 2026-03.")
    ],
    out: Out = None,
    csv: Csv = False,
    folder: Folder = HERE,
) -> None:
    """Work out the price adjustment that a job's clauses give for a month, line by line."""
    from flows.pricing.certificate import certify

    _check_out(out, folder)
    certified, tell = certify(folder, job, month), complain if csv else say
    if csv:
        show_csv(*certified.csv_table())
    else:
        _show(certified.heading(), [certified.table()])
        say()
    tell("\n".join(certified.sentences()))
    if out:
        _write(out, certified.workbook(), tell)


def _show(heading: str, tables: "Iterable[Table]") -> None:
    say(heading)
    for table in tables:
        say(f"\n{table.title}")
        show_table(table.columns, table.rows, right=table.columns[table.labels :])


def _check_out(out: Path | None, folder: Path, bill: Path | None = None) -> None:
    if not out:
        return
    from flows.project.errors import UsageError
    from flows.project.outputs import check_output

    if out.suffix.lower() != ".xlsx" or (bill and bill.exists() and out.exists() and out.samefile(bill)):
        raise UsageError("--out takes an .xlsx file other than the bill, such as estimate.xlsx.")
    check_output(folder, out)


def _write(out: Path, workbook: bytes, tell: Callable[[str], None]) -> None:
    from flows.project.errors import UsageError
    from warehouse.files import replacing

    try:
        with replacing(out) as draft:
            draft.write_bytes(workbook)
    except OSError as error:
        raise UsageError(f"{out} cannot be written ({error}). Close it, or choose another name.") from None
    tell(f"Wrote {out}")


@app.command()
def whatif(
    series: Annotated[str, typer.Argument(metavar="SERIES")],
    changes: Annotated[list[str], typer.Argument(metavar="INPUT=+10%...")],
    csv: Csv = False,
    folder: Folder = HERE,
) -> None:
    """Show the PINN's or the SVR's forecast if its inputs change, beside its baseline.

    A change is a percentage, or an amount in the input's own unit, such as cement=+40.
    """
    from cfmodels.series import first_day
    from cfreport.wording import figure, period_text
    from flows.pricing.options import parse_change

    parsed = [parse_change(text, "cement=+10%") for text in changes]
    from flows.modelling.scenarios import run_scenario

    with progress("whatif"):
        target, model, shares, answer = run_scenario(folder, series, parsed)
    before, after = answer.baseline.median.tolist(), answer.scenario.median.tolist()
    periods = [first_day(target.end + target.step * ahead) for ahead in range(1, len(before) + 1)]
    rows = [(day, old, new, new / old - 1) for day, old, new in zip(periods, before, after, strict=True)]
    columns = ["period", "baseline", "scenario", "change"]
    if csv:
        show_csv(columns, rows)
    else:
        supposed = " and ".join(f"{name} {100 * share:+.4g}%" for name, share in shares.items())
        say(f"{target.name} by the {model.upper()}, with {supposed} from the next period on:\n")
        shown = [[period_text(day, target.step), figure(a), figure(b), f"{c:+z.1%}"] for day, a, b, c in rows]
        show_table(columns, shown, right=columns[1:])
        say(f"\nBoth are the {model.upper()}'s own medians. The published forecast combines several models.")
    for warning in answer.warnings:
        (complain if csv else say)(f"warning: {warning}")
