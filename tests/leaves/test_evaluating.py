"""Splits and tests of pages whose leaves are cut out."""

from itertools import product

import pytest
from PIL import Image

from texture_app import api
from texture_app.data.collection import read_collection
from texture_app.export.methods import methods_paragraph
from texture_app.leaves.framing import as_seen


@pytest.fixture(scope="module")
def pages(draw_leaf, tmp_path_factory):
    """Three leaves of two species, and a blank page. The split file tests the last of each."""
    folder, rows = tmp_path_factory.mktemp("pages"), ["file,label,split1"]
    for (name, species), number in product((("broad", 4), ("narrow", 5)), range(3)):
        (folder / name).mkdir(exist_ok=True)
        draw_leaf(species, number).save(folder / name / f"{number}.png")
        rows.append(f"{name}/{number}.png,{name},{'test' if number == 2 else 'train'}")
    Image.new("RGB", (240, 240), "white").save(folder / "broad/blank.png")
    (folder / "splits.csv").write_text("\n".join([*rows, "broad/blank.png,broad,test"]))
    return read_collection(folder)


@pytest.mark.parametrize("cut_first", [False, True])
def test_leaves_take_their_pages_side_and_a_blank_page_is_named(pages, light_recipe, cut_first):
    recipe = light_recipe.changed(copies=0)
    images = as_seen(pages) if cut_first else pages
    both = api.compare(
        images, [recipe], {"cut_out": [True, False]}, splits=pages.root / "splits.csv"
    )
    for evaluation, is_cut in zip(both.evaluations, (True, False), strict=True):
        tested = [evaluation.samples[at] for at in evaluation.positions]
        assert [sample.name for sample in tested] == ["broad/2.png", "narrow/2.png"]
        assert [bool(sample.outline) for sample in tested] == [is_cut] * 2
        methods = methods_paragraph(evaluation, "1")
        assert ("turned upright" in methods) == methods.count("silhouette") == is_cut
        assert any("Cut out" in note for note in evaluation.provenance.notes) == is_cut
        assert ("33%" in methods) != is_cut
        assert any("whole page" in note for note in evaluation.notes) != is_cut
        assert any("not in the accuracy: broad/blank.png" in note for note in evaluation.notes)


def test_a_tested_model_says_what_a_blank_page_would_cost(pages, light_recipe):
    evaluation = api.evaluate_model(api.train(pages, light_recipe.changed(copies=0)), pages)
    assert evaluation.accuracy.value == 1 and all(sample.outline for sample in evaluation.samples)
    assert any("Counting them as wrong gives 85.7%" in note for note in evaluation.notes)
