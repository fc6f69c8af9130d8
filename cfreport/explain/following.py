"""How a price stands to others: the index that it follows, its family and its suppliers."""

from collections.abc import Sequence

from cfreport.sections import Section, Table
from cfreport.series import PublishedSeries
from cfreport.wording import counted, figure
from warehouse.following import Relation, SupplierRow, TieFigure

DOUBTFUL = 0.5  # the chance that the index explains the price at all


def relation_lines(series: PublishedSeries, relation: Relation) -> list[str]:
    lines = []
    if relation.follows:
        why = ", which was chosen because it clearly explains its prices" if relation.is_automatic else ""
        line = f"It follows {relation.follows}{why}."
        if series.material:
            line = f"It moves with {series.material}, the price across its suppliers."
        if series.is_carried:
            line += (
                f" Carried by that, it stands at {series.with_unit(series.base)} in "
                f"{series.when(series.origin)}, and changes are counted from there."
            )
        lines.append(line)
    if relation.leader:
        lines.append(
            f"It is in the family '{relation.family}', and shares the forecast's shape and the track record "
            f"of {relation.leader}, with which it has moved as one."
        )
    elif relation.family and relation.family != series.name:
        lines.append(f"It is in the family '{relation.family}'.")
    return lines


def tie_section(relation: Relation, figures: Sequence[TieFigure]) -> Section:
    found = {row.term: row.value for row in figures}
    count = round(found["quotes"])
    basis = "As is usual for such prices" if count == 1 else f"Going by {counted(count, 'quote')}"
    line = f"{basis}, a move of 10% in {relation.follows} moves it by {10 * found['pass_through']:.1f}%"
    if found["late"] >= 0.05:
        line += f", of which {10 * found['late']:.1f} points come over the following months"
    lines = [f"{line}. Apart from that, it wanders by about {found['scatter']:.1%} in a year."]
    if found["related"] < DOUBTFUL:
        lines.append("The quotes do not bear this index out, so it counts for little. Try another.")
    return Section("How it follows its index", lines)


def suppliers_section(series: PublishedSeries, suppliers: Sequence[SupplierRow]) -> Section:
    rows = [
        [
            row.supplier,
            f"{row.offset_pct:+z.1f}%",
            f"{row.period_count:,}",
            series.when(row.last_period),
            figure(row.last_price),
        ]
        for row in suppliers
    ]
    line = (
        "This is the price of an average supplier, so moving between suppliers of the same time does not "
        "change it. Where one took over from all the others, its price counts as it was paid."
    )
    columns = ["Supplier", "Offset", "Periods priced", "Last", "Last price"]
    return Section("Suppliers", [line], [Table("", columns, rows, (0, 3))])
