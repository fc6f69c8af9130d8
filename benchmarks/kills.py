"""Kill a run with SIGKILL at seeded moments, and check that nothing is lost.

    python -m benchmarks.kills [--points 50]

After each kill the snapshot must be the old one or the new one. The next run must end where a run without
the kill does: the same observations, forecasts, paths and alerts, and every alert delivered.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from tests.loopback import serve_site
from tests.projects import COSTCAST, Folder, walks

DAY = "2025-02-20"


def survive(folder: Path, points: int, seed: int = 0) -> Counter[str]:
    """Counts what each kill left behind. Raises AssertionError at the first loss."""
    outcomes: Counter[str] = Counter()
    with serve_site() as site:
        site.routes["/hook"] = "ok"
        project = Folder(folder / "project")
        project.configure(
            f'[alerts]\nurls = ["json://{site.address}/hook"]', top='models = ["drift", "pooled"]'
        )
        prices = walks("cement", "sand", "steel", first="2018-01", last="2025-01")
        prices.loc["2025-01", "steel"] *= 1.4
        project.write(prices)
        project.run("2025-01-20")
        old = project.outcome()
        shutil.copytree(project.root, folder / "before")
        command = [*COSTCAST, "run", "-C", str(project.root), "--as-of", DAY, "--retrain"]
        began = time.monotonic()
        subprocess.run(command, check=True, capture_output=True)
        length, new = time.monotonic() - began, project.outcome()
        assert new["alerts"], "the run has to raise an alert, or none could be lost"

        for moment in np.random.default_rng(seed).uniform(0.1, 1, points) * length:
            shutil.rmtree(project.root)
            shutil.copytree(folder / "before", project.root)
            site.requests.clear()
            with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
                time.sleep(moment)
                run.kill()
            left = project.outcome()
            assert left["forecasts"] in (old["forecasts"], new["forecasts"]), f"torn at {moment:.3f} s"
            assert not project.run(DAY, scope="all").problems
            assert project.outcome() == new, f"diverged after a kill at {moment:.3f} s"
            sent = " ".join(json.loads(request.body)["message"] for request in site.requests)
            assert all(alert_id in sent for (alert_id,) in project.sql("select alert_id from alerts"))
            published = "the new snapshot" if left["forecasts"] == new["forecasts"] else "the old snapshot"
            outcomes[f"{published}, digest sent {len(site.requests)}x"] += 1
    return outcomes


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--points", type=int, default=50)
    with tempfile.TemporaryDirectory() as scratch:
        for outcome, count in survive(Path(scratch), parser.parse_args().points).items():
            print(f"{count} kills left {outcome}; the next run recovered")
