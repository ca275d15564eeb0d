from functools import cache
from pathlib import Path

import pytest
import timm
import torch

from texture_app.data.demo import draw_window
from texture_app.encoding.nft import block_columns
from texture_app.features import sources
from texture_app.features.augmentation import View
from texture_app.features.backbone import TorchBackbone
from texture_app.features.extraction import Extractor
from texture_app.features.hardware import CPU
from texture_app.features.network import GLOBAL, Network
from texture_app.features.pixels import to_pixels
from texture_app.features.weights import find_weights
from texture_app.model.describer import fit_describer
from texture_app.model.planning import plan
from texture_app.progress import SILENT
from texture_app.recipes import DINOV2_SMALL, make_recipe

RESNET = "resnet18.a1_in1k"


@pytest.mark.parametrize(("name", "options"), [(RESNET, {}), (DINOV2_SMALL, {"img_size": 112})])
def test_the_network_computes_what_timms_does(name, options):
    pixels = to_pixels([draw_window(0, 0, 0)], (112, 112))
    found, pooled = Network(name, find_weights(name), (112, 112))(pixels, [3, GLOBAL])
    plain = timm.create_model(name, pretrained=True, num_classes=0, **options).eval()
    mean, deviation = (torch.tensor(plain.pretrained_cfg[key]) for key in ("mean", "std"))
    x = ((pixels / 255 - mean) / deviation).permute(0, 3, 1, 2)
    with torch.no_grad():
        layer = plain.forward_intermediates(x, indices=[3])[1][0].permute(0, 2, 3, 1)
        torch.testing.assert_close(found, layer, atol=2e-3, rtol=1e-3)
        torch.testing.assert_close(pooled[:, 0, 0], plain(x), atol=2e-3, rtol=1e-3)


@pytest.fixture
def architecture_only(monkeypatch):
    """The papers' networks with random weights, which no user can get."""

    @cache
    def build(name, size):
        return TorchBackbone(Network(name, None, size), CPU, torch.float32)

    monkeypatch.setattr(sources, "find_weights", lambda name, *_: Path(name))
    monkeypatch.setattr(sources, "find_same_weights", lambda name, *_: Path(name))
    monkeypatch.setattr(sources, "weights_digest", str)
    monkeypatch.setattr(sources, "load_backbone", lambda name, _, size, *__: build(name, size))


def described(recipe, samples):
    views = [View(sample) for sample in samples]
    planned = plan(recipe, samples, None, SILENT)
    return fit_describer(recipe, *planned, views, Extractor(), {}, SILENT)[0]


def test_efficientnet_b5_gives_500_descriptors_and_5648_dimensions(
    architecture_only, three_species
):
    describer = described(make_recipe("fv"), three_species.samples[:1])
    ((source, layers),) = describer.needs.items()
    maps = source.maps([draw_window(0, 0, 0)], layers)
    assert [maps[layer][0].shape[1:] for layer in layers] == [(20, 20, 176), (10, 10, 512)]
    assert describer.lengths == (5648,)


def test_vgg19_gives_the_nft_papers_dimensions(architecture_only, three_species):
    recipe = make_recipe("nft", {"largest_scale": 0})
    lengths = described(recipe, three_species.samples[:1]).lengths
    assert lengths == (65_536, 4096)
    networks = len(block_columns(lengths, recipe.block))
    assert (networks, networks * recipe.hidden // 2) == (1088, 34_816)


def test_nft_reads_the_last_layer_that_is_as_fine_as_vgg19s(three_species):
    _, (fisher, _) = plan(
        make_recipe("nft", {"backbone": RESNET}), three_species.samples, None, SILENT
    )
    assert ([layer for _, layer in fisher.taps], fisher.width) == ([3], 256)


def test_scales_that_are_too_small_or_too_large_are_skipped():
    assert sources.scaled_sizes((640, 400), (-4, -3, 0, 1.5)) == [(80, 50), (640, 400)]
