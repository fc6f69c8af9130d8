"""`costcast sql`."""

from contextlib import closing
from itertools import chain
from typing import Annotated

import typer

from costcast.cli.options import HERE, Csv, Folder
from costcast.cli.terminal import complain, show_csv, show_table

SHOWN_ROWS = 2000

app = typer.Typer()


@app.command()
def sql(
    query: Annotated[str, typer.Argument(metavar="QUERY")], folder: Folder = HERE, csv: Csv = False
) -> None:
    """Query the published snapshot."""
    import duckdb

    from flows.project.errors import UsageError
    from warehouse.snapshot import find_snapshot, open_snapshot

    if not query.strip():
        raise UsageError('The query is empty. Try: costcast sql "select * from forecasts"')
    with closing(open_snapshot(find_snapshot(folder))) as snapshot:
        try:
            result = snapshot.execute(query)
            columns, rows = [column[0] for column in result.description], result.fetchmany(SHOWN_ROWS)
            if csv:
                show_csv(
                    columns, chain(rows, chain.from_iterable(iter(lambda: result.fetchmany(50_000), [])))
                )
                return
            show_table(columns, rows)
            if result.fetchone():
                complain(f"These are the first {SHOWN_ROWS:,} rows. --csv prints them all.")
        except duckdb.ProgrammingError as error:
            raise UsageError(str(error).partition("\nLINE")[0]) from None
