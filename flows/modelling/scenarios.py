"""What the PINN or the SVR forecasts if its inputs change, from the trainings that stand."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from cfmodels.ensemble.combination import expected_inputs
from cfmodels.forecaster import NotApplicableError, Training
from cfmodels.models.scenario import Scenario, what_if
from cfmodels.series import Series
from cfreport.wording import unknown
from flows.modelling.history import History
from flows.modelling.session import open_request
from flows.modelling.weights import load_trainings
from flows.project.errors import UsageError
from flows.project.folder import load_project


def run_scenario(root: Path, name: str, changes: Mapping[str, float]) -> tuple[Series, str, Scenario]:
    """The series, the model that answers, and its answer. A change is a share: 0.1 is +10%."""
    project = load_project(root)
    with project.warehouse() as db:
        history, trainings = History(db, project.settings), load_trainings(db, project)
    if not trainings:
        raise UsageError("Nothing is trained yet. Run `costcast run` first.")
    if name not in history.targets:
        raise UsageError(unknown("price series", name, history.targets))
    series = history.panel[name]
    if not series.related:
        raise UsageError(
            f"{name} has no `inputs` or `drivers` in the settings, so no model links it to others. "
            "Name them in costcast.toml, or move the series itself with `costcast basket --assume`."
        )
    for changed in changes:
        if changed not in series.related:
            raise UsageError(unknown(f"input or driver of {name},", changed, series.related))
    model = "pinn" if series.inputs and set(changes) <= {*series.inputs, *series.indicators} else "svr"
    with open_request(project, history) as request:
        request = replace(request, names=(name,))
        request = replace(request, expected=expected_inputs(request, trainings))
        try:
            return series, model, what_if(request, model, trainings.get(model, Training()), name, changes)
        except NotApplicableError as error:
            raise UsageError(str(error)) from None
