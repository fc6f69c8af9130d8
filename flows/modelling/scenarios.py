"""What the PINN or the SVR forecasts if its inputs change, from the trainings that stand."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cfingest.names import matching
from cfmodels.ensemble.combination import expected_inputs
from cfmodels.forecaster import NotApplicableError, Training
from cfmodels.models.scenario import Scenario, what_if
from cfmodels.series import Panel, Series
from cfreport.wording import listing, unknown
from flows.modelling.history import History
from flows.modelling.session import open_request
from flows.modelling.weights import load_trainings
from flows.pricing.options import Change
from flows.project.errors import UsageError
from flows.project.folder import load_project


def run_scenario(
    root: Path, name: str, changes: Sequence[Change]
) -> tuple[Series, str, dict[str, float], Scenario]:
    """The series, the model that answers, each input's change as a share, and the answer."""
    project = load_project(root)
    with project.warehouse() as db:
        history, trainings = History(db, project.settings), load_trainings(db, project)
    if not trainings:
        raise UsageError("Nothing is trained yet. Run `costcast run` first.")
    if not (names := matching(name, history.targets)):
        raise UsageError(unknown("price series", name, history.targets))
    if len(names) > 1:
        raise UsageError(f"'{name}' matches {listing(names)}, and whatif answers for one series.")
    series = history.panel[name := names[0]]
    if not series.related:
        raise UsageError(
            f"{name} has no `inputs` or `drivers` in the settings, so no model links it to others. "
            "Name them in costcast.toml, or move the series itself with `costcast basket --assume`."
        )
    shares = _shares(series, changes, history.panel)
    model = "pinn" if series.inputs and set(shares) <= {*series.inputs, *series.indicators} else "svr"
    with open_request(project, history) as request:
        request = replace(request, names=(name,))
        request = replace(request, expected=expected_inputs(request, trainings))
        try:
            return (
                series,
                model,
                shares,
                what_if(request, model, trainings.get(model, Training()), name, shares),
            )
        except NotApplicableError as error:
            raise UsageError(str(error)) from None


def _shares(series: Series, changes: Sequence[Change], panel: Panel) -> dict[str, float]:
    """An amount is taken as its share of the input's newest value."""
    shares: dict[str, float] = {}
    for change in changes:
        if not (names := matching(change.name, dict.fromkeys(series.related))):
            raise UsageError(unknown(f"input or driver of {series.name},", change.name, series.related))
        for name in names:
            if name in shares:
                raise UsageError(f"{name} is named twice. Give each input one change.")
            if change.amount and (name not in panel or not panel[name].values[-1]):
                raise UsageError(f"{name} has no level to add {change.amount:g} to. Give a percentage.")
            shares[name] = change.amount / abs(panel[name].values[-1]) if change.amount else change.share
    return shares
