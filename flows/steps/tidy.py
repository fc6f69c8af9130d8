"""The tidy step: delete old downloads that added nothing, and weights that no training uses."""

from datetime import timedelta

from flows.project.folder import RAW, WEIGHTS
from flows.project.run import Run
from warehouse import blobs
from warehouse.forecasts import weights_files
from warehouse.sources import expire_downloads


def tidy(run: Run) -> None:
    before = run.moment - timedelta(days=run.settings.retention_days)
    blobs.prune(run.project.state / RAW, set(expire_downloads(run.db, before=before)))
    blobs.prune(run.project.state / WEIGHTS, set(weights_files(run.db)))
