"""The published forecast: the members' forecasts, weighted and calibrated on their own track record."""

from cfmodels.ensemble.combination import Outlook, forecast
from cfmodels.ensemble.record import track_record
from cfmodels.ensemble.running import Trainings
from cfmodels.ensemble.training import train

__all__ = ["Outlook", "Trainings", "forecast", "track_record", "train"]
