from dataclasses import replace

import numpy as np
import pytest

from cfmodels import ensemble, registry
from cfmodels.evaluation.backtest import backtest, default_origins
from tests.cfmodels.panels import request_of, walks
from tests.plugins import install_plugin

PLUGIN = """
    import numpy as np
    from cfmodels.forecaster import LEVELS, Forecast, Learned, Training

    class Rising:
        name = "rising"
        {stated}

        def applies(self, series):
            return True

        def train(self, request, shared):
            return Training({{name: Learned() for name in request.names}})

        def forecast(self, request, training):
            rise = {rate} ** np.arange(1, request.horizon + 1)[:, None] * (0.95 + 0.1 * LEVELS)
            return {{series.name: Forecast(series.values[-1] * rise) for series in request.series}}
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    def forget():
        for cached in (registry.load, registry._plug_ins, registry.package_digest):
            cached.cache_clear()

    def install(stated="", rate=1.01):
        code = PLUGIN.format(stated=stated, rate=rate)
        install_plugin(tmp_path / f"site{rate}", monkeypatch, "costcast.models", "rising", "up:Rising", code)
        forget()

    yield install
    forget()


def test_a_plug_in_is_validated_weighted_and_backtested_like_any_member(install):
    install()
    request = request_of(walks(0, months=30, drift=0.01), ("drift", "rising"))
    trainings = ensemble.train(request)
    assert "rising" in registry.available()
    assert "rising" in set(ensemble.track_record(trainings)["model"])
    assert ensemble.forecast(request, trainings).weights["s0"]["rising"].min() > 0
    rows = backtest(request, "rising", default_origins(request))
    np.testing.assert_allclose(rows["p50"], rows["last_price"] * 1.01 ** rows["horizon"])


def test_a_plug_in_says_what_it_is_and_runs_only_where_it_is_chosen(install):
    install("description, prior_weight, is_quick = 'rises steadily', 2.0, True")
    found = registry.member("rising")
    assert (found.description, found.prior_weight, found.is_quick) == ("rises steadily", 2.0, True)
    assert "rising" not in registry.chosen(request_of(walks(0), None).panel["s0"])


def test_a_plug_in_that_cannot_be_imported_costs_only_its_own_forecasts(install):
    install("import a_library_that_is_missing")
    request = request_of(walks(0, months=12), ("drift", "pooled", "rising"))
    combined = ensemble.forecast(request, ensemble.train(request))
    assert "a_library_that_is_missing" in combined.members["rising"]["s0"].reason
    assert combined.weights["s0"].keys() == {"drift", "pooled"}


def test_cached_forecasts_expire_when_a_models_code_changes(install):
    request = request_of(walks(0, months=30, count=1), ("rising",))

    def error(rate, cache):
        install(rate=rate)
        record = ensemble.track_record(ensemble.train(replace(request, cache=cache)))
        return record.query("model == 'rising'")["mape"].mean()

    cache = {}
    assert error(1.2, cache) > 3 * error(1.001, cache)


def test_the_fingerprint_covers_code_and_shipped_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "files", lambda package: tmp_path)
    (tmp_path / "models").mkdir()
    seen = set()
    for file, content in [("a.py", "1"), ("a.py", "2"), ("models/w.safetensors", "1"), ("a.pyc", "1")]:
        (tmp_path / file).write_text(content)
        seen.add(registry.package_digest.__wrapped__("cfmodels"))
    assert len(seen) == 3
