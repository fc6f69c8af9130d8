"""Stand-ins for the services that a pack's sources ask."""

import pandas as pd

from tests.services import bls, china, fred, sdmx, world_bank
from tests.services.histories import months, walk

TEN_DAY_PRODUCTS = [
    "螺纹钢（Φ20mm，HRB400E）",
    "线材（Φ8—10mm，HPB300）",
    "普通硅酸盐水泥（P.O 42.5袋装）",
    "普通硅酸盐水泥（P.O 42.5散装）",
    "浮法平板玻璃（5/6mm）",
]
CPI_YEARS = [("0000", "2015"), ("2016", "2020"), ("2021", "2025"), ("2026", "9999")]


def serve_source(site, source, first, last):
    """Serve made-up histories for a `[[source]]` table, and return the table pointed at the site."""
    span = months(first, last)
    SERVICES[source["kind"]](site, source, span)
    return source | {"base_url": site.url, "pause": 0, "hosts": []}


def serve_bls(site, source, span):
    bls.Bls(site, {code: bls.rows(walk(code, span)) for code in source["series"]})


def serve_fred(site, source, span):
    quarters = [month for month in months("2015-01", span[-3]) if month[5:] in ("01", "04", "07", "10")]

    is_daily = source["name"] == "markets"
    for code in source["series"].values() if is_daily else source["series"]:
        days = [f"{month}-01" for month in (quarters if code == "GDPC1" else span)]
        if is_daily:
            days = [str(day.date()) for day in pd.bdate_range(span[0], f"{span[-1]}-28")]
        vars(site).setdefault("fred_histories", {})[code] = walk(code, days)  # two sources share one route
    fred.serve_csv(site, site.fred_histories)


def serve_sdmx(site, source, span):
    for key in source["series"].values():
        sdmx.serve_key(site, source["provider"], source["flow"], key, lambda key: walk(key, span))


def serve_nbs(site, source, span):
    span, tables = months("2015-01", span[-1]), {}
    for name, series in source["series"].items():
        history = {f"{month[:4]}{month[5:]}MM": value for month, value in walk(name, span).items()}
        if series.get("frequency") == "quarter":
            history = {
                f"{code[:4]}0{int(code[4:6]) // 3}SS": value
                for code, value in history.items()
                if int(code[4:6]) % 3 == 0
            }
        if series.get("cumulative"):
            history = {
                code: ""
                if code[4:6] == "01"
                else round(sum(v for c, v in history.items() if code[:4] < c <= code), 2)
                for code in history
            }
        years = CPI_YEARS if "tables" in series else [("0000", "9999")]
        for table, (start, end) in zip(series.get("tables", [series]), years, strict=True):
            part = {code: value for code, value in history.items() if start <= code[:4] <= end}
            tables[table["cid"], table["indicator"]] = (series["label"], "", part)
    china.serve_portal(site, tables)


def serve_json(site, source, span):
    china.serve_loan_rates(site, {month: round(rate / 30, 2) for month, rate in walk("rate", span).items()})


def serve_web(site, source, span):
    if "sheet" in source:
        world_bank.serve_edition(
            site,
            "2026",
            world_bank.pink_sheet({label: walk(label, span) for label in source["series"].values()}),
        )
        return
    periods = [(month, third) for month in span for third in "上中下"]
    histories, bulletins = (
        {name: walk(name, periods) for name in TEN_DAY_PRODUCTS},
        china.Bulletins(site, page=15),
    )
    for period in periods:
        bulletins.publish(*period, {name: history[period] for name, history in histories.items()})


SERVICES = {
    "bls": serve_bls,
    "fred": serve_fred,
    "sdmx": serve_sdmx,
    "nbs": serve_nbs,
    "json": serve_json,
    "web": serve_web,
}
