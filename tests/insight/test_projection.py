import subprocess
import sys

import numpy as np
import pytest

from texture_app.errors import Cancelled, UserError
from texture_app.insight.projection import principal_components, umap_layout
from texture_app.progress import Progress

CLUSTERS = np.repeat(np.arange(3), 7)


def clustered_vectors():
    rng = np.random.default_rng(0)
    return (4 * rng.normal(size=(3, 80))[CLUSTERS] + rng.normal(size=(21, 80))).astype("f")


def nearest_clusters(points):
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    return CLUSTERS[distances.argsort(1)[:, 1]]


def test_both_maps_keep_clusters_together(monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")  # for so few points, faster than compiling
    components = principal_components(clustered_vectors())
    for points in (components[:, :2], umap_layout(components)):
        assert points.shape == (21, 2)
        assert (nearest_clusters(points) == CLUSTERS).all()
    assert "umap" not in sys.modules


def test_identical_images_have_a_place():
    assert np.isfinite(principal_components(np.ones((4, 30), "f"))[:, :2]).all()


def test_cancelling_ends_the_compiling_process(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    children = []

    class Watched(subprocess.Popen):
        def __enter__(self):
            children.append(self)
            return self

    monkeypatch.setattr(subprocess, "Popen", Watched)
    with pytest.raises(Cancelled):
        umap_layout(clustered_vectors(), Progress(cancelled=lambda: bool(children)))
    assert children[0].returncode not in (None, 0)


def test_a_broken_umap_is_named(monkeypatch, tmp_path):
    (tmp_path / "umap.py").write_text("raise ImportError('numba needs another numpy')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(UserError, match="numba needs another numpy"):
        umap_layout(clustered_vectors())
