"""The cost of each way to use a project that has run: commands, Python, SQL, web, jobs and publishing."""

import socket
import subprocess
import time
from pathlib import Path

import httpx
import pandas as pd
import stamina

from benchmarks.processes import COSTCAST, PYTHON, measure, report
from tests.postgres import find_programs, serve_postgres

READER = "import costcast, sys; costcast.Reader(sys.argv[1]).forecasts()"
CLIENT = (
    "import duckdb, sys; duckdb.connect(sys.argv[1], read_only=True).sql('select quantile(total, 0.8) from "
    "(select sum(value) as total from forecast_paths group by path)').fetchall()"
)


def time_interfaces(root: Path, prices: Path, day: str) -> None:
    """`day` is that of the project's last run."""
    table = pd.read_csv(prices, index_col=0)
    series, last = table.columns[0], pd.Period(table.index[-1], "M")
    bill, run = root / "bill.csv", [*COSTCAST, "run", "-C", root, "--as-of", day]
    bill.write_text(
        f"item,series,quantity,unit_price,start,end\nframe,{series},10,100,{last + 1},{last + 30}\n"
    )
    quick = {
        "--help": [*COSTCAST, "--help"],
        "sql": [*COSTCAST, "sql", "-C", root, "select * from forecasts limit 36"],
        "status": [*COSTCAST, "status", "-C", root],
        "basket": [*COSTCAST, "basket", "-C", root, bill, "--base", last],
        "run with nothing new": run,
        "explain": [*COSTCAST, "explain", "-C", root, series],
        "preview": [*COSTCAST, "preview", prices],
        "Python: all forecasts": [*PYTHON, "-c", READER, root],
        "SQL client: P80 of all paths": [*PYTHON, "-c", CLIENT, root / "published/forecasts.duckdb"],
    }
    imports = min(measure([*PYTHON, "-c", "import pandas, duckdb"]) for _ in range(5))
    report("import pandas, duckdb", imports)
    for name, command in quick.items():
        cost = min(measure(command) for _ in range(2))
        report(name, cost, f"{cost.seconds / imports.seconds:.1f} of the imports")
    time_web(root, series, bill, str(last))

    def add(name: str, settings: str) -> None:
        with (root / "costcast.toml").open("a") as file:
            file.write(f"\n{settings}\n")
        report(f"run that adds {name}", measure(run))
        report("  and the next, with nothing new", measure(run))

    add("a job", f'[[job]]\nname = "tower"\nbill = "bill.csv"\nbase = "{last}"')
    quotes = (1.2 * table[series].dropna().iloc[-36::5]).rename("own_quotes")
    quotes.to_csv(root / "quotes.csv")
    add(
        "quotes that follow",
        '[[source]]\nname = "own"\nkind = "file"\npath = "quotes.csv"\n'
        f'[series.own_quotes]\nfollows = "{series}"',
    )
    if find_programs():
        with serve_postgres() as server:
            add("PostgreSQL", f'[[publish]]\nkind = "postgres"\nurl = "{server.url(server.new_database())}"')


def time_web(root: Path, series: str, bill: Path, base: str) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [*COSTCAST, "web", "-C", str(root), "--port", str(port)]
    requests = {
        "the report": {"method": "GET", "url": "/"},
        "an explanation": {"method": "GET", "url": "/explain", "params": {"series": series}},
        "all forecasts as CSV": {"method": "GET", "url": "/api/forecasts.csv"},
        "one series as JSON": {"method": "GET", "url": "/api/forecasts.json", "params": {"series": series}},
        "a bill": {
            "method": "POST",
            "url": "/basket",
            "data": {"base": base},
            "files": {"file": ("bill.csv", bill.read_bytes())},
        },
    }
    with (
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=300) as client,
    ):
        try:
            stamina.instrumentation.set_on_retry_hooks([])
            stamina.retry(on=httpx.ConnectError, attempts=None, timeout=60, wait_max=1)(client.get)("/data")
            for name, request in requests.items():
                seconds = []
                for _ in range(2):
                    began = time.perf_counter()
                    client.request(**request).raise_for_status()
                    seconds.append(time.perf_counter() - began)
                print(f"{f'web: {name}':40}{seconds[0]:8.2f} s, and {seconds[1]:.2f} s again", flush=True)
        finally:
            server.terminate()
