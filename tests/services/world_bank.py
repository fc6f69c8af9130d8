"""A constructed Pink Sheet, and the page that links to it."""

import io

import xlsxwriter


def pink_sheet(histories):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        hidden, sheet = book.add_worksheet("AFOSHEET"), book.add_worksheet("Monthly Prices")
        sheet.activate()
        hidden.hide()
        sheet.write_column(
            0, 0, ["Commodity prices", "monthly, in US dollars", "", "Updated on September 02, 2026"]
        )
        sheet.write_row(4, 1, [f"{name} " for name in histories])
        sheet.write_row(5, 1, ["($/mt)"] * len(histories))
        for row, month in enumerate(next(iter(histories.values())), 6):
            sheet.write_row(
                row, 0, [month.replace("-", "M"), *(each.get(month, "…") for each in histories.values())]
            )
    return content.getvalue()


def serve_edition(site, edition, workbook):
    """Earlier editions go on answering at their old addresses."""
    folder = f"/en/doc/{edition}/related"
    site.routes[f"{folder}/CMO-Historical-Data-Monthly.xlsx"] = workbook
    site.routes["/en/research/commodity-markets"] = (
        f'<html><a href="{site.url}{folder}/CMO-Historical-Data-Annual.xlsx">Annual prices</a>'
        f'<a href="{site.url}{folder}/CMO-Historical-Data-Monthly.xlsx">Monthly prices</a></html>'
    )
