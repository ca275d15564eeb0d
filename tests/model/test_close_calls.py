from dataclasses import replace

import numpy as np
import pytest

from texture_app.features.hardware import has_avx2
from texture_app.model import close_calls
from texture_app.model.close_calls import settled_scores
from texture_app.progress import SILENT


@pytest.mark.skipif(not has_avx2(), reason="nothing runs in int8 here")
def test_close_calls_alone_get_the_scores_of_float32(light_model, three_species, monkeypatch):
    monkeypatch.setenv("TEXTURE_APP_DEVICE", "cpu")
    samples = three_species.samples[::9]
    quick = light_model.score(samples).log_probabilities
    margins = np.diff(np.sort(quick, axis=1)[:, -2:])[:, 0]
    monkeypatch.setattr(close_calls, "CLOSE_RIVAL", np.median(margins))
    monkeypatch.setattr(close_calls, "CLOSE_LIMIT", 0)
    settled = settled_scores(light_model, samples, None, SILENT).log_probabilities

    monkeypatch.setenv("TEXTURE_APP_FLOAT32", "1")
    fresh = replace(
        light_model.describer, sources=tuple(map(replace, light_model.describer.sources))
    )
    exact = replace(light_model, describer=fresh).score(samples).log_probabilities
    close = margins < np.median(margins)
    assert abs(quick - exact)[close].max() > 0.01
    np.testing.assert_allclose(settled[close], exact[close], atol=0.005)
    np.testing.assert_array_equal(settled[~close], quick[~close])
