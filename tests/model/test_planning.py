from dataclasses import replace

import pytest
from PIL import Image

from texture_app import api
from texture_app.data.samples import Outline
from texture_app.export.methods import methods_paragraph
from texture_app.export.repeating import used_settings
from texture_app.features.network import GLOBAL
from texture_app.model.planning import needs_of, plan
from texture_app.progress import SILENT
from texture_app.recipes import DETAIL_NETWORK, DETAIL_SIZE, DINOV2_SMALL, RECIPES, make_recipe


@pytest.mark.parametrize(
    ("size", "settings", "networks"),
    [
        ((128, 128), {}, [(DINOV2_SMALL, (140, 140)), (DETAIL_NETWORK, DETAIL_SIZE)]),
        ((128, 200), {}, [(DINOV2_SMALL, (224, 224))]),
        ((128, 128), {"small_width": 0}, [(DINOV2_SMALL, (224, 224))]),
        ((128, 128), {"width": 112}, [(DINOV2_SMALL, (112, 112))]),
    ],
)
def test_small_images_get_their_detail_read_unless_a_width_is_set(
    save_sample, size, settings, networks
):
    samples = [save_sample(Image.new("RGB", size, "green"))]
    sources, _ = plan(make_recipe("default", settings), samples, None, SILENT)
    assert [(source.backbone, source.size) for source in sources] == networks


@pytest.mark.parametrize(
    ("size", "settings", "deepest"),
    [((128, 128), {}, 7), ((200, 200), {}, 11), ((128, 128), {"mean_depths": "1"}, 11)],
)
def test_small_images_are_read_without_the_deep_layers_unless_those_are_chosen(
    save_sample, size, settings, deepest
):
    samples = [save_sample(Image.new("RGB", size, "green"))]
    sources, plans = plan(make_recipe("default", settings), samples, None, SILENT)
    layers = needs_of(sources, plans)[sources[0]]
    assert (max(layers), GLOBAL in layers) == (deepest, size == (200, 200))


def test_cutouts_are_read_without_the_first_layer(save_sample):
    page = save_sample(Image.new("RGB", (200, 200), "green"))
    leaf = replace(page, outline=Outline((0, 0, 200, 200), "", 1.0, 0.0))
    for sample, first in ((page, 3), (leaf, 5)):
        sources, plans = plan(RECIPES["default"], [sample], None, SILENT)
        assert min(set(needs_of(sources, plans)[sources[0]]) - {GLOBAL}) == first


@pytest.mark.parametrize(
    "settings",
    [{}, {"width": 448}, {"small_width": 0}, {"width": 448, "small_width": 140}, {"width": 224}],
)
def test_a_recipes_changes_give_it_again(settings):
    usual, recipe = RECIPES["default"], make_recipe("default", settings)
    assert usual.changed(**recipe.changes_from(usual)) == recipe


def test_the_methods_name_both_networks_and_their_sizes(three_species):
    evaluation = api.evaluate(three_species, make_recipe("default", {"copies": 0}), rounds=1)
    used = used_settings(evaluation)
    assert (max(used["mean_depths"]), "global_vector" in used) == (0.67, False)
    text = methods_paragraph(evaluation, "0")
    assert f"140 × 140 pixels and read by the pretrained network {DINOV2_SMALL}" in text
    assert f"168 × 168 pixels and read by the pretrained network {DETAIL_NETWORK}" in text
