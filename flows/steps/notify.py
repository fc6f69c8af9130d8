"""The notify step: send each destination the alerts that it is owed."""

from flows.alerts.delivery import deliver
from flows.project.run import Run
from flows.steps.publish import publish_snapshot


def notify(run: Run) -> None:
    if deliver(run):
        publish_snapshot(run)  # it says which alerts are delivered
