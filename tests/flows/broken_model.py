"""`python -m tests.flows.broken_model FAULT MODEL ARGUMENTS...` is the command line, with members broken."""

import sys
import time

from cfmodels import registry as members
from cfmodels.forecaster import Forecast
from costcast.cli import main


def break_model(fault, name):
    model = members.load(name)
    healthy = model.forecast

    def forecast(job, training):
        if fault == "raises":
            raise RuntimeError("no luck")
        if fault == "hangs":
            time.sleep(600)
        return {
            series: Forecast(one.quantiles * float("nan")) for series, one in healthy(job, training).items()
        }

    model.forecast = forecast


if __name__ == "__main__":
    fault, names = sys.argv.pop(1), sys.argv.pop(1)
    for name in names.split(","):
        break_model(fault, name)
    main()
