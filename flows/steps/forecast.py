"""The forecast step: apply the trainings to the newest data, if either has changed."""

from dataclasses import replace

import numpy as np

from cfmodels import ensemble
from cfmodels.ensemble import EnsembleForecast
from cfmodels.forecaster import Forecast, Skip
from cfmodels.paths import simulate
from cfmodels.registry import ENSEMBLE
from cfmodels.series import fingerprint
from flows.modelling.results import store_forecasts
from flows.modelling.session import history_of, open_job
from flows.modelling.weights import load_trainings
from flows.project.errors import NothingToForecastError
from flows.project.run import ATTEMPTS, Run, digest, product_version

PATHS, FEWEST_PATHS = 1000, 200
PATH_VALUES = 20_000_000  # 160 MB; with 36 months, projects of up to 555 series get every path


def forecast(run: Run) -> None:
    history, last = history_of(run), run.mark("forecast") or {}
    if not history.panel and not last:
        raise NothingToForecastError(
            f"Nothing to forecast: {'; '.join(run.problems) or 'no period has ended yet'}"
        )
    data = fingerprint(history.panel)
    inputs = digest(data, history.unfit, run.settings.horizon, run.mark("train"), product_version())
    is_repeat = inputs == last.get("inputs")
    attempts = last["failed_attempts"] if is_repeat else 0
    if is_repeat and not 0 < attempts < ATTEMPTS:
        return
    combined, paths = EnsembleForecast({}, {}, {}, {}), {}
    if history.targets:
        trainings = load_trainings(run.db, run.project)
        with open_job(run.project, history) as job:
            combined = ensemble.forecast(replace(job, wants_details=True), trainings)
        published = {name: one for name, one in combined.published.items() if isinstance(one, Forecast)}
        periods = sum(len(one.quantiles) for one in published.values())
        count = int(np.clip(PATH_VALUES // max(periods, 1), FEWEST_PATHS, PATHS))
        paths = simulate(history.panel, published, count)
    results = {
        **combined.members,
        ENSEMBLE: combined.published | {n: Skip(why) for n, why in history.unfit.items()},
    }
    skips = [
        {"series": name, "model": model, "reason": one.reason, "is_failure": one.is_failure}
        for model, found in results.items()
        for name, one in found.items()
        if isinstance(one, Skip)
    ]
    with run.db.transaction():
        changed = store_forecasts(run, history.panel, combined, paths, skips)
        failed = attempts + 1 if any(skip["is_failure"] for skip in skips) else 0
        run.set_mark(
            "forecast", {"inputs": inputs, "fingerprint": data, "failed_attempts": failed, "run_id": run.id}
        )
    skipped = len(results[ENSEMBLE]) - len(paths)
    run.notes.append(
        f"forecast {len(paths):,} series, {changed:,} changed" + (f"; {skipped:,} skipped" if skipped else "")
    )
