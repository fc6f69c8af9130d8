"""Kill a run with SIGKILL at seeded moments, and check that nothing is lost.

    python -m benchmarks.kills [--points 50] [--postgres] [--jobs]

After each kill the snapshot must be the old one or the new one. The next run must end where a run without
the kill does: the same observations, forecasts, paths and alerts, and every alert delivered. With --postgres,
a server on loopback must hold one whole run after each kill, and the new one after the next run. With --jobs,
the job's pricings must end the same too.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import closing, nullcontext
from pathlib import Path

import numpy as np

from flows.project.folder import load_project
from flows.publishing.postgres import write_postgres
from flows.publishing.views import Selection
from tests.loopback import serve_site
from tests.postgres import Server, serve_postgres
from tests.projects import COSTCAST, Folder, walks
from warehouse.snapshot import open_snapshot

DAY = "2025-02-20"
JOB = '[[job]]\nname = "tower"\nbill = "bill.csv"\nbase = "2024-12"\n'
BILL = "item,series,quantity,unit_price,start,end\nFrame,steel,100,900,2025-03,2025-08\n"
# A second retrain prices the job again, to the same figures.
PRICINGS = "select distinct job, p50, p80 from job_history order by 1, 2, 3"
FIGURES = [
    "select series, period, p50 from forecasts order by 1, 2",
    "select series, period, value from history order by 1, 2",
    "select series, count(*), max(value) from forecast_paths group by 1 order by 1",
]


def exported(server: Server, database: str) -> list[list[tuple[object, ...]]]:
    with server.connect(database) as connection:
        connection.execute("set search_path = costcast; begin isolation level repeatable read")
        return [connection.execute(query).fetchall() for query in FIGURES]


def survive(
    folder: Path, points: int, seed: int = 0, server: Server | None = None, has_jobs: bool = False
) -> Counter[str]:
    """Counts what each kill left behind. Raises AssertionError at the first loss."""
    outcomes: Counter[str] = Counter()
    with serve_site() as site:
        site.routes["/hook"] = "ok"
        project = Folder(folder / "project")
        settings = f'[alerts]\nurls = ["json://{site.address}/hook"]\n' + JOB * has_jobs
        if server:
            database = server.new_database()
            settings += f'[[publish]]\nkind = "postgres"\nurl = "{server.url(database)}"\n'
        project.configure(settings, top='models = ["drift", "pooled"]')
        project.write(BILL, "bill.csv")
        prices = walks("cement", "sand", "steel", first="2018-01", last="2025-01")
        prices.loc["2025-01", "steel"] *= 1.4
        project.write(prices)
        assert not project.run("2025-01-20").problems
        old, old_figures = project.outcome(), [*map(project.sql, FIGURES)]
        shutil.copytree(project.root, folder / "before")
        command = [*COSTCAST, "run", "-C", str(project.root), "--as-of", DAY, "--retrain"]
        began = time.monotonic()
        subprocess.run(command, check=True, capture_output=True)
        length, new = time.monotonic() - began, project.outcome()
        assert new["alerts"], "the run has to raise an alert, or none could be lost"
        new_figures, pricings = [*map(project.sql, FIGURES)], has_jobs and project.sql(PRICINGS)

        for moment in np.random.default_rng(seed).uniform(0.1, 1, points) * length:
            shutil.rmtree(project.root)
            shutil.copytree(folder / "before", project.root)
            if server:
                restored = load_project(project.root)
                with closing(open_snapshot(restored.snapshot)) as snapshot:
                    write_postgres(restored.settings.publish[0], Selection(snapshot, None), restored.name)
                assert exported(server, database) == old_figures
            site.requests.clear()
            with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
                time.sleep(moment)
                run.kill()
            left = project.outcome()
            assert left["forecasts"] in (old["forecasts"], new["forecasts"]), f"torn at {moment:.3f} s"
            if server:
                assert exported(server, database) in (old_figures, new_figures), (
                    f"half a run at {moment:.3f} s"
                )
            assert not project.run(DAY, scope="all").problems
            assert project.outcome() == new, f"diverged after a kill at {moment:.3f} s"
            assert not server or exported(server, database) == new_figures
            assert not has_jobs or project.sql(PRICINGS) == pricings
            sent = " ".join(json.loads(request.body)["message"] for request in site.requests)
            assert all(alert_id in sent for (alert_id,) in project.sql("select alert_id from alerts"))
            published = "the new snapshot" if left["forecasts"] == new["forecasts"] else "the old snapshot"
            outcomes[f"{published}, digest sent {len(site.requests)}x"] += 1
    return outcomes


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--points", type=int, default=50)
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--jobs", action="store_true")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        serve_postgres() if options.postgres else nullcontext() as server,
    ):
        for outcome, count in survive(
            Path(scratch), options.points, server=server, has_jobs=options.jobs
        ).items():
            print(f"{count} kills left {outcome}; the next run recovered")
