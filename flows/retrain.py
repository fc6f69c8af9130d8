"""The monthly Prefect flow, which drift also starts: a refresh that trains the models again first."""

from prefect import flow
from prefect.states import State

from flows.refresh import refresh


@flow(name="costcast")
def retrain(project: str, only_drifted: bool = False) -> State[None]:
    """Tune, backtest and reweight the models, and publish."""
    return refresh.fn(project, "drifted" if only_drifted else "all")
