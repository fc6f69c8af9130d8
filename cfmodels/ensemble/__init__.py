"""The published forecast: the members' forecasts, weighted and calibrated on their own track record."""

from cfmodels.ensemble.combination import EnsembleForecast, forecast
from cfmodels.ensemble.record import track_record
from cfmodels.ensemble.training import train
from cfmodels.forecaster import Trainings

__all__ = ["EnsembleForecast", "Trainings", "forecast", "track_record", "train"]
