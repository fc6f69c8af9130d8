"""The cost of whole processes, with their children: time, CPU time and peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil

PYTHON = [sys.executable, "-P"]  # the working folder must not decide which checkout is imported
COSTCAST = [*PYTHON, "-m", "costcast"]
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float
    output: str = ""


def measure(
    command: Sequence[object], environment: Mapping[str, str] | None = None, *, one_core: bool = False
) -> Cost:
    began, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        child = subprocess.Popen(
            list(map(str, command)),
            stdout=output,
            stderr=errors,
            env={**os.environ, **ONE_THREAD, **(environment or {})},
            preexec_fn=partial(os.sched_setaffinity, 0, {min(os.sched_getaffinity(0))}) if one_core else None,
        )
        while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
            if (taken := time.perf_counter() - began) > 3:
                with suppress(psutil.Error):
                    parent = psutil.Process(child.pid)
                    peak = max(
                        peak, sum(p.memory_info().rss for p in [parent, *parent.children(recursive=True)])
                    )
            time.sleep(0.002 if taken < 3 else 0.1)
        seconds, usage = time.perf_counter() - began, ended[2]
        child.returncode = os.waitstatus_to_exitcode(ended[1])
        output.seek(0), errors.seek(0)
        if child.returncode:
            raise SystemExit(f"exit {child.returncode}: {command}\n{errors.read()}")
        return Cost(
            seconds, usage.ru_utime + usage.ru_stime, max(peak / 1e6, usage.ru_maxrss / 1e3), output.read()
        )


def checkout(folder: Path) -> dict[str, str]:
    """The environment in which a process runs another checkout's Costcast, on this one's libraries."""
    return {"PYTHONPATH": str(folder.resolve())}


def report(name: str, cost: Cost, remark: str = "") -> None:
    print(
        f"{name:40}{cost.seconds:8.2f} s{cost.cpu:8.2f} CPU-s{cost.megabytes:7.0f} MB  {remark}", flush=True
    )
