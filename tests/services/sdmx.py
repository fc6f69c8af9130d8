"""Constructed SDMX services, each with its own way of asking for CSV and of writing it."""

from itertools import product

from tests.loopback import Reply

DIMENSIONS = {
    "sts_inppd_m": "freq,indic_bt,nace_r2,s_adj,unit,geo",
    "prc_hicp_minr": "freq,unit,coicop18,geo",
    "EXR": "FREQ,CURRENCY,CURRENCY_DENOM,EXR_TYPE,EXR_SUFFIX",
    "IMF.RES,PCPS": "COUNTRY,INDICATOR,DATA_TRANSFORMATION,FREQUENCY",
    "OECD.SDD.STES,DSD_STES@DF_CLI,4.1": (
        "REF_AREA,FREQ,MEASURE,UNIT_MEASURE,ACTIVITY,ADJUSTMENT,TRANSFORMATION,TIME_HORIZ,METHODOLOGY"
    ),
}
# The format parameter, the leading columns and their cells, and the attributes and their cells.
DIALECTS = {
    "eurostat": (
        "SDMX-CSV",
        "DATAFLOW,LAST UPDATE",
        "ESTAT:X(1.0),03/09/26 11:00:00",
        "OBS_FLAG,CONF_STATUS",
        ",",
    ),
    "oecd": ("csvfile", "DATAFLOW", "OECD:X(4.1)", "OBS_STATUS,UNIT_MULT", "A,0"),
    "ecb": ("csvdata", "KEY", "EXR.X", "OBS_STATUS,TITLE,UNIT", 'A,"Dollar, in euro",USD'),
    "imf": (None, "DATAFLOW", "IMF.RES:PCPS(9.0.0)", "SCALE", "0"),
}


def serve_key(site, provider, flow, key, history_of):
    """`history_of` gives the history of one full key; an empty part of the key is filled in."""
    form, leading, lead, attributes, attribute_cells = DIALECTS[provider]

    def answer(request):
        if request.query.get("format") != form or not (form or "csv" in request.headers["accept"]):
            return Reply("<message:StructureSpecificData/>")
        lines = []
        for codes in product(*((part or "_Z").split("+") for part in key.split("."))):
            for month, value in history_of(".".join(codes)).items():
                period = month.replace("-", "-M") if provider == "imf" else month
                lines.append(f"{lead},{','.join(codes)},{period},{value},{attribute_cells}")
        header = f"{leading},{DIMENSIONS[flow]},TIME_PERIOD,OBS_VALUE,{attributes}"
        return "\r\n".join([header, *(reversed(lines) if provider == "oecd" else lines)]) + "\r\n"

    site.routes[f"{'/sdmx/2.1' if provider == 'eurostat' else ''}/data/{flow}/{key}"] = answer
