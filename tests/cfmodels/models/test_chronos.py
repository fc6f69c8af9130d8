from importlib.util import find_spec

import numpy as np
import pytest

from cfmodels import ensemble
from cfmodels.forecaster import LEVELS, Skip
from cfmodels.models.chronos import NOT_INSTALLED, Chronos
from tests.cfmodels.panels import request_of, walks


@pytest.mark.skipif(find_spec("chronos") is not None, reason="the extra is installed")
def test_without_the_extra_it_is_skipped_with_the_command_to_install_it():
    request = request_of(walks(0, months=12), ("drift", "chronos"))
    outlook = ensemble.forecast(request, ensemble.train(request, None))
    assert outlook.members["chronos"]["s0"] == Skip(NOT_INSTALLED)
    assert outlook.weights["s0"].keys() == {"drift"}


@pytest.mark.slow
def test_a_local_folder_is_loaded_and_a_longer_horizon_only_adds_periods(tmp_path, monkeypatch):
    chronos2 = pytest.importorskip("chronos.chronos2")
    patches = dict.fromkeys(("input_patch_size", "input_patch_stride", "output_patch_size"), 16)
    forecasting = {"context_length": 256, "quantiles": LEVELS.tolist(), "max_output_patches": 4, **patches}
    forecasting["use_reg_token"] = True
    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
    config = chronos2.Chronos2CoreConfig(
        **sizes, chronos_config=forecasting, chronos_pipeline_class="Chronos2Pipeline"
    )
    chronos2.Chronos2Model(config).save_pretrained(tmp_path)
    monkeypatch.setenv("COSTCAST_CHRONOS_MODEL", str(tmp_path))
    short, long = (
        Chronos().forecast(request, Chronos().train(request, None))["s0"].quantiles
        for request in (request_of(walks(0), horizon=horizon) for horizon in (3, 40))
    )
    assert long.shape == (40, len(LEVELS))
    assert (np.diff(long) >= 0).all()
    np.testing.assert_array_equal(long[:3], short)
