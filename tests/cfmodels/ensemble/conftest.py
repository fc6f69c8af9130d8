import pytest

from cfmodels.ensemble import running
from cfmodels.models.baselines import LastPrice
from cfmodels.registry import load


@pytest.fixture
def stand_in(monkeypatch):
    """Puts `forecast(request)` in the place of a member."""
    members = {}
    monkeypatch.setattr(running, "load", lambda name: members.get(name) or load(name))

    def install(name, forecast):
        members[name] = LastPrice()
        members[name].forecast = lambda request, training: forecast(request)

    return install
