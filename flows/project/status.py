"""state/status.json: how things stand, readable while a run has the warehouse locked."""

import json
from typing import Any

from flows.project.folder import Project
from flows.project.run import Run
from warehouse.alerts import open_alerts
from warehouse.database import is_in_use
from warehouse.files import replacing
from warehouse.forecasts import requested_retrains
from warehouse.observations import held_values
from warehouse.runs import latest_runs
from warehouse.sources import source_freshness

STATUS = "status.json"


Status = dict[str, list[Any]]


def write_status(run: Run) -> Status:
    status: Status = {
        "runs": latest_runs(run.db),
        "sources": source_freshness(run.db),
        "alerts": open_alerts(run.db),
        "held": held_values(run.db),
        "drifted": requested_retrains(run.db),
    }
    with replacing(run.project.state / STATUS) as draft:
        draft.write_text(json.dumps(status, default=str), encoding="utf-8")
    return status


def read_status(project: Project) -> Status:
    path = project.state / STATUS
    if not path.exists():
        return {"runs": [], "sources": [], "alerts": [], "held": [], "drifted": []}
    is_idle = not is_in_use(project.state)
    status = json.loads(path.read_text(encoding="utf-8"))
    if is_idle and not is_in_use(project.state) and status["runs"][0]["status"] == "running":
        status["runs"][0]["status"] = "interrupted"
    return status
