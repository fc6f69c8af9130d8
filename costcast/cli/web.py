"""`costcast web`."""

from typing import Annotated

import typer

from costcast.cli.options import HERE, Folder
from costcast.cli.terminal import say

LOOPBACK, WEB_PORT = "127.0.0.1", 4280

app = typer.Typer()


@app.command()
def web(
    folder: Folder = HERE,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = WEB_PORT,
    host: Annotated[str, typer.Option(help="Any but loopback needs COSTCAST_WEB_PASSWORD.")] = LOOPBACK,
) -> None:
    """Serve the report, the workbook, every view and a form for bills to browsers and Excel."""
    from costcast.web.server import serve_site
    from flows.project.errors import UsageError
    from warehouse.snapshot import find_snapshot

    if not (find_snapshot(folder).is_file() or (folder / "costcast.toml").is_file()):
        raise UsageError(
            f"{folder.absolute()} is neither a project nor a published folder. Name one with -C."
        )
    serve_site(folder.absolute(), host, port, say)
