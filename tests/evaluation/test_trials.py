from dataclasses import replace

import numpy as np
import pytest

from texture_app import api
from texture_app.data.splits import make_splits
from texture_app.model import parts, training
from texture_app.recipes import RECIPES, make_recipe

SMALL = {"backbone": "resnet18.a1_in1k", "width": 96, "gaussians": 2, "steps": 2}


def test_every_image_has_one_held_out_answer(three_species, light_recipe):
    result = api.evaluate(three_species, light_recipe)
    assert sorted(result.positions) == list(range(54))
    assert len(set(zip(result.groups, result.rounds, strict=True))) == 18
    assert result.accuracy.value > 0.95


def test_train_then_classify_gives_what_evaluate_gives(three_species, light_recipe):
    result = api.evaluate(three_species, light_recipe, rounds=1)
    (split,) = make_splits(three_species, rounds=1)
    train, test = ([three_species.samples[at] for at in side] for side in (split.train, split.test))
    model = api.train(replace(three_species, samples=tuple(reversed(train))), light_recipe)
    answers = list(api.classify(model, *(sample.path for sample in test)))
    assert [a.label for a in answers] == [result.classes[at] for at in result.predicted]
    np.testing.assert_allclose([a.confidence for a in answers], result.confidence, atol=0.01)


def test_labels_shuffled_leaf_by_leaf_give_chance(three_species, light_recipe):
    # Each label goes to two leaves of each species, so only a leaf's own windows could tell it.
    shuffled = {name: "abc"[at % 3] for at, name in enumerate(sorted(three_species.specimens))}
    samples = tuple(replace(s, label=shuffled[s.specimen]) for s in three_species.samples)
    result = api.evaluate(replace(three_species, samples=samples), light_recipe)
    assert result.accuracy.value < 0.5
    assert result.confidence.mean() < 0.6


@pytest.mark.parametrize("name", sorted(set(RECIPES) - {"default", "thorough"}))
def test_every_recipe_learns(three_species, name):
    settings = SMALL | {"largest_scale": -0.5, "smallest_scale": -1, "copies": 0}
    if name == "autoencoder":
        settings["backbone"] = None
    assert api.evaluate(three_species, make_recipe(name, settings), rounds=1).accuracy.value > 0.7


def test_a_second_backbone_adds_its_parts(three_species, light_recipe, light_model):
    model = api.train(three_species, light_recipe.changed(second_backbone="resnet18.a1_in1k"))
    assert len(model.describer.parts) == len(light_model.describer.parts) + 6


def test_pretraining_sees_training_images_only_or_says_so(three_species, tmp_path, monkeypatch):
    recipe, seen, checkpoints = make_recipe("fvae", SMALL), [], training.checkpoints
    monkeypatch.setattr(
        training, "checkpoints", lambda *given: (seen.extend(given[1]), checkpoints(*given))[1]
    )
    own = api.evaluate(three_species, recipe, rounds=1)
    assert set(seen) == set(own.samples) - {own.samples[at] for at in own.positions}
    assert not own.notes
    given = api.pretrain(three_species, tmp_path / "autoencoder", steps=2)
    (note,) = api.evaluate(three_species, recipe, rounds=1, autoencoder=given).notes
    assert "pretrained on" in note


def test_a_sweep_shares_its_splits_and_its_vocabulary(three_species, monkeypatch):
    fitted, fit = [], parts.fit_mixture
    monkeypatch.setattr(parts, "fit_mixture", lambda *given: (fitted.append(1), fit(*given))[1])
    sweep = {"gaussians": [1, 2], "classifier": ["svm", "least-squares"]}
    comparison = api.compare(three_species, [make_recipe("fv", SMALL)], sweep, rounds=1)
    rows = comparison.rows()
    assert [row["gaussians"] for row in rows] == [1, 1, 2, 2]
    assert len({tuple(result.positions) for result in comparison.evaluations}) == 1
    assert len(fitted) == 2
    assert rows[3]["difference"] == pytest.approx(rows[3]["accuracy"] - rows[0]["accuracy"])


def test_the_learning_curve_halves_the_specimens(three_species):
    points = api.learning_curve(three_species, make_recipe("fc", SMALL))
    assert [point.specimens for point in points] == [1, 2, pytest.approx(4.8)]
