"""The tidy step: delete downloads that are no longer evidence, and weights that no training uses."""

from datetime import timedelta
from pathlib import Path

from flows.project.folder import RAW, WEIGHTS
from flows.project.run import Run
from warehouse import blobs
from warehouse.forecasts import weights_files
from warehouse.sources import expire_downloads, forget_downloads, quote_downloads

REPEATED = 0.99  # of a download's rows; the rest allows for the newest days' cells being filled in late


def tidy(run: Run) -> None:
    if (last := run.checkpoint("tidy")).is_due(inputs := run.data_digest()):
        pairs = quote_downloads(run.db, since=last.run_id)
        forget_downloads(
            run.db, names=[old for old, new in pairs if _repeats(run.project.state / RAW, old, new)]
        )
        run.save_checkpoint("tidy", inputs)
    before = run.moment - timedelta(days=run.settings.retention_days)
    blobs.prune(run.project.state / RAW, set(expire_downloads(run.db, before=before)))
    blobs.prune(run.project.state / WEIGHTS, set(weights_files(run.db)))


def _repeats(folder: Path, old: str, new: str) -> bool:
    """Whether the new download has the old one's rows: a history of quotes comes whole again every day."""
    contents = [blobs.read(folder, name) or b"" for name in (old, new)]
    before, after = (set(content.replace(b"}", b"\n").splitlines()) for content in contents)
    return len(before & after) >= REPEATED * len(before)
