"""One published project, as of 2025-07-25, whose indexes give the published examples of each clause."""

from functools import cache

import pandas as pd

from costcast import Project
from tests.projects import Folder, walks

# Each index's value up to 2024-12 and from 2025-01 on.
STEPS = {
    "labour": (10, 12),
    "plant": (15, 20),
    "fuel": (5, 7),
    "steel": (100, 120),
    "cement": (50, 60),
    "bar": (4000, 4400),
    "mesh": (4000, 4100),
    "wire": (4000, 3600),
    "plate": (100, 105),
}
CLAUSES = """
[clause]
nec = { form = "nec_x1", weights = { labour = 0.1, plant = 0.2, fuel = 0.05 } }
nec_c = { form = "nec_x1", option = "C", fixed = 0.65, weights = { labour = 0.1, plant = 0.2, fuel = 0.05 } }
gb = { form = "gb50500_index", fixed = 0.42, weights = { steel = 0.13, cement = 0.45 } }
gb_band = { form = "gb50500_band" }
fidic = { form = "fidic", fixed = 0.2 }
excess = { band = "5%" }
massdot = { trigger = "5%" }
capped = { cap = "10%", weights = { steel = 0.5, fuel = 0.5 } }
latest = {}
first = { values = "first" }
final = { values = "final" }
late = { completion = "2025-02" }
"""
HEAD = "item,series,quantity,unit_price,start,end,clause\n"
SOURCES = "".join(
    f'[[source]]\nname = "{name}"\nkind = "file"\npath = "{name}.csv"\n'
    for name in ("indexes", "prices", "bulletin")
)


def contract(tmp_path_factory):
    return _build(tmp_path_factory.getbasetemp() / "contract")


def configure(project, more=""):
    project.configure(
        f'[[job]]\nname = "road"\nbill = "road.csv"\nbase = "2024-10"\n{more}\n{CLAUSES}', sources=SOURCES
    )


@cache
def _build(root):
    project, months = Folder(root), pd.period_range("2023-01", "2025-06", freq="M")
    rows = [
        (name, month, levels[month.year > 2024], f"{month + 1}-15", "")
        for name, levels in STEPS.items()
        for month in months
    ]
    # `ppi` rises by 1 a month, from 100 in 2024-10. It lacks January, April is revised, June may be.
    for month in months.drop(pd.Period("2025-01")):
        value, is_provisional = 100 + (month - pd.Period("2024-10")).n, str(month) in ("2025-04", "2025-06")
        rows.append(("ppi", month, value, f"{month + 1}-15", "P" if is_provisional else ""))
    rows.append(("ppi", "2025-04", 107.5, "2025-07-15", ""))
    project.write(
        pd.DataFrame(rows, columns=["series", "period", "value", "published", "status"]).to_csv(index=False),
        "indexes.csv",
    )

    prices = walks(
        "rebar", "rebar_16", "diesel", "usd_per_eur", "jpy_per_usd", first="2022-01", last="2025-06"
    )
    project.write(prices.assign(usd_per_eur=prices["usd_per_eur"] / 100))
    bulletin = "".join(
        f"{month},{code},热轧带肋钢筋,HRB400 Φ{size},{price * size},{price * size * 1.13:.2f}\n"
        for month, price in prices["rebar"].items()
        for code, size in (("01010238", 20), ("01010240", 25))
    )
    project.write(f"月份,材料编码,材料名称,规格型号,除税价,含税价\n{bulletin}", "bulletin.csv")
    project.write(f"{HEAD}Bar,rebar,1,100,2025-08,2025-09,excess", "road.csv")
    configure(project)
    assert not project.run("2025-07-25").problems
    return project


def paths(project, series, month):
    """The series' value in a month, on each future."""
    query = "select value from {} where series = ? and period = ? "
    reader, given = Project(project.root), [series, f"{month}-01"]
    ahead = reader.sql(query.format("forecast_paths") + "order by path", given)
    return (ahead if len(ahead) else reader.sql(query.format("history"), given))["value"].to_numpy()
