"""Commands for estimators: basket, explain and whatif."""

import typer

app = typer.Typer()
