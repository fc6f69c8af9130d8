"""The forecast step: apply the trainings to the newest data, if either has changed."""

from dataclasses import replace

import numpy as np

from cfmodels.ensemble import EnsembleForecast
from cfmodels.ensemble.running import usable
from cfmodels.forecaster import Skip
from cfmodels.registry import ENSEMBLE
from cfmodels.series import fingerprint
from flows.modelling.republishing import find_unmoved
from flows.modelling.results import store_forecasts
from flows.modelling.session import history_of, open_request
from flows.modelling.weights import load_trainings
from flows.project.checkpoint import digest
from flows.project.errors import NothingToForecastError
from flows.project.run import Run
from warehouse.runs import record_fingerprint

PATHS, FEWEST_PATHS = 1000, 200
PATH_VALUES = 20_000_000  # 160 MB; with 36 months, projects of up to 555 series get every path


def forecast(run: Run) -> int:
    """Returns how many series have a changed forecast."""
    inputs = digest(run.data_digest(), run.checkpoint("train"))
    if not run.checkpoint("forecast").is_due(inputs):
        return 0
    history = history_of(run)
    if not history.panel and not run.project.snapshot.exists():
        raise NothingToForecastError(
            f"Nothing to forecast: {'; '.join(run.problems) or 'no period has ended yet'}"
        )
    plan, combined = history.plan, EnsembleForecast({}, {}, {}, {})
    if history.targets:
        trainings = load_trainings(run.db, run.project)
        with open_request(run.project, history, run.problems) as request:
            combined = plan.forecast(replace(request, wants_details=True), trainings)
    every = usable(combined.published)
    # An indicator that a price follows is forecast for that price's sake alone.
    for found in (combined.published, *combined.members.values()):
        for name in found.keys() - history.targets:
            del found[name]
    published = usable(combined.published)
    periods = sum(len(made.quantiles) for made in published.values())
    count = int(np.clip(PATH_VALUES // max(periods, 1), FEWEST_PATHS, PATHS))
    results = {
        **combined.members,
        ENSEMBLE: combined.published | {n: Skip(why) for n, why in history.unfit.items()},
    }
    skips = [
        {"series": name, "model": model, "reason": result.reason, "is_failure": result.is_failure}
        for model, found in results.items()
        for name, result in found.items()
        if isinstance(result, Skip)
    ]
    with run.db.transaction():
        unmoved = find_unmoved(run, plan.carried, published)
        moved = published.keys() - unmoved
        paths = {name: own for name, own in plan.simulate(every, count, moved).items() if name in moved}
        changed = store_forecasts(run, plan.carried, combined, paths, skips, unmoved)
        record_fingerprint(run.db, run_id=run.id, fingerprint=fingerprint(history.panel))
        run.save_checkpoint("forecast", inputs, has_failed=any(skip["is_failure"] for skip in skips))
    skipped = len(results[ENSEMBLE]) - len(published)
    run.notes.append(
        f"forecast {len(published):,} series, {changed:,} changed"
        + (f"; {skipped:,} skipped" if skipped else "")
    )
    return changed
