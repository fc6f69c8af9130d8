"""The command line. A command imports what it needs when it runs, so that every other one starts quickly."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

import costcast
from costcast.cli import (
    backtesting,
    corrections,
    estimating,
    explaining,
    querying,
    running,
    starting,
    status,
    web,
)
from costcast.cli.terminal import complain, say
from flows.project.errors import FAILED, WRONG_CALL, UsageError, one_line
from warehouse.errors import UnknownSeriesError

app = typer.Typer(
    name="costcast",
    help="Construction-material price forecasts that stay fresh unattended.",
    epilog="Exit status: 0 done; 1 failed; 2 wrong call or settings; 3 a source or a delivery failed.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (starting, running, querying, estimating, explaining, web, backtesting, status, corrections):
    app.add_typer(commands.app)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        say(f"costcast {costcast.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Models get one thread each. This has to be said before their libraries load.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    # Loading libraries makes many objects and no garbage, and at exit none is worth collecting.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # What is piped is UTF-8 whatever the locale, which under cron or systemd may be ASCII.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    try:
        app()
    except Exception as error:
        if os.environ.get("COSTCAST_DEBUG"):
            raise
        complain(f"error: {one_line(error)}")
        sys.exit(WRONG_CALL if isinstance(error, UsageError | UnknownSeriesError) else FAILED)
