import os
from dataclasses import replace
from unittest.mock import Mock

import pytest
import torch

from texture_app.data.collection import read_collection
from texture_app.data.demo import draw_window
from texture_app.errors import UserError
from texture_app.features.augmentation import View
from texture_app.features.autoencoder import untrained_autoencoder
from texture_app.features.cache import FeatureCache
from texture_app.features.extraction import Extractor
from texture_app.features.sources import EncoderSource
from texture_app.features.vector_cache import remembered_vectors
from texture_app.progress import SILENT
from texture_app.recipes import make_recipe


@pytest.fixture
def passes(tmp_path, monkeypatch):
    """Grows by one for each image that goes through the network."""
    monkeypatch.setenv("TEXTURE_APP_HOME", str(tmp_path / "home"))
    (tmp_path / "scans").mkdir()
    for number in range(3):
        draw_window(number, 0, 0).save(tmp_path / f"scans/{number}.png")
    seen, maps = [], EncoderSource.maps
    monkeypatch.setattr(
        EncoderSource, "maps", lambda *given: (seen.extend(given[1]), maps(*given))[1]
    )
    return seen


def read(tmp_path):
    source = EncoderSource.of(untrained_autoencoder(True, 0, 0))
    views = [View(sample) for sample in read_collection(tmp_path / "scans").samples]
    (batch,) = Extractor(FeatureCache()).map(dict, views, {source: [2, 3]}, SILENT, "")
    return batch[source.identity, 3].float()


def entries(tmp_path):
    return sorted((tmp_path / "home/cache/features").iterdir())


def test_one_pass_serves_all_layers_and_later_jobs(tmp_path, passes):
    assert torch.equal(read(tmp_path), read(tmp_path))
    assert len(passes) == 3


def test_damaged_entries_are_computed_again(tmp_path, passes):
    clean = read(tmp_path)
    cut, flipped, _ = entries(tmp_path)
    cut.write_bytes(cut.read_bytes()[:100])
    flipped.write_bytes(flipped.read_bytes()[:-2] + b"\x7f\x7f")
    torch.testing.assert_close(read(tmp_path), clean, atol=0.05, rtol=0.02)
    assert len(passes) == 5


def test_an_image_that_changed_under_the_same_name_is_read_again(tmp_path, passes):
    before = read(tmp_path)
    draw_window(5, 0, 0).save(tmp_path / "scans/0.png")
    assert [torch.equal(*pair) for pair in zip(before, read(tmp_path), strict=True)] == [0, 1, 1]


def test_the_cache_keeps_under_its_cap(tmp_path, passes, monkeypatch):
    monkeypatch.setenv("TEXTURE_APP_CACHE_GB", "0.0005")
    assert len(read(tmp_path)) == 3
    assert 0 < sum(path.stat().st_size for path in entries(tmp_path)) <= 500_000


def test_a_read_only_cache_still_serves(tmp_path, passes, monkeypatch):
    read(tmp_path)
    monkeypatch.setattr(os, "utime", Mock(side_effect=PermissionError))
    read(tmp_path)
    assert len(passes) == 3


def test_a_cap_that_is_no_number_is_named(monkeypatch):
    monkeypatch.setenv("TEXTURE_APP_CACHE_GB", "2 GB")
    with pytest.raises(UserError, match="TEXTURE_APP_CACHE_GB is '2 GB'"):
        FeatureCache()


def test_what_the_disk_does_not_take_serves_the_job_from_memory(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTURE_APP_HOME", str(tmp_path))
    monkeypatch.setenv("TEXTURE_APP_CACHE_GB", "0")
    cache, layers = (
        FeatureCache(),
        {3: torch.rand(5, 4).bfloat16(), -1: torch.rand(1, 7).bfloat16()},
    )
    cache.put("source", "image", layers)
    torch.testing.assert_close(cache.get("source", "image"), layers)
    assert not FeatureCache().get("source", "image")


def test_a_collections_vectors_are_kept_for_just_those_images_and_settings(three_species):
    samples, recipe = three_species.samples[:3], make_recipe()
    first, *others = (
        remembered_vectors(lambda: torch.rand(3, 50).half(), *given, [])
        for given in (
            (samples, recipe),
            ([replace(sample, label="renamed") for sample in samples], recipe),
            (samples[::-1], recipe),
            (samples, recipe.changed(gaussians=4)),
        )
    )
    assert [torch.equal(first, other) for other in others] == [True, False, False]
