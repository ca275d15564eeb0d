from dataclasses import replace

import numpy as np
import pytest

from texture_app.features.cache import FeatureCache
from texture_app.features.extraction import Extractor
from texture_app.model.texture_model import load_model
from texture_app.model.training import Trainer
from texture_app.model.unlabelled import choose_pool, code_share
from texture_app.recipes import RECIPES


@pytest.fixture(scope="module")
def sides(three_species):
    named = [s for s in three_species.samples if s.specimen.endswith("leaf 1")]
    return named, [s for s in three_species.samples if s not in named]


def test_the_share_fades_as_labels_grow():
    shares = [code_share(20 * each, 20 * (10 - each), 20) for each in range(1, 11)]
    assert shares == sorted(shares, reverse=True)
    assert (shares[0], shares[-1]) == (pytest.approx(0.85, abs=0.01), 0)
    assert code_share(2000, 10_000, 20) == 0


def test_the_pool_is_bounded_and_chosen_by_content(sides):
    named, others = sides
    pool = choose_pool(named, others + named, 36)
    assert len(pool.samples) == 36
    assert len({sample.specimen for sample in pool.samples}) == 12
    assert not {s.key for s in pool.samples} & {s.key for s in named}
    assert choose_pool(named, others[::-1], 36).samples == pool.samples
    assert choose_pool(named, others, 0) is None


def test_a_model_learns_from_unlabelled_images_but_not_from_their_labels(
    sides, light_recipe, tmp_path
):
    named, others = sides
    extractor = Extractor(FeatureCache())
    recipe = light_recipe.changed(copies=0, second_look=False, fisher_depths=())

    def fit(unlabelled):
        return Trainer(named, extractor, unlabelled=unlabelled).fit(recipe)

    def logs(model):
        return model.score(others, extractor).log_probabilities

    plain, taught = fit([]), fit(others)
    assert (plain.card.unlabelled, taught.card.unlabelled) == (0, 45)
    truth = np.arange(len(others)), [taught.classes.index(sample.label) for sample in others]
    assert logs(taught)[truth].mean() > logs(plain)[truth].mean()
    fit([replace(sample, label="wrong") for sample in others]).save(tmp_path / "model")
    np.testing.assert_allclose(logs(load_model(tmp_path / "model")), logs(taught), atol=1e-4)


def test_one_leaf_a_species_gives_a_confidence_near_the_accuracy(sides):
    named, others = sides
    extractor = Extractor(FeatureCache())
    for pool in ([], others[::2]):
        model = Trainer(named, extractor, unlabelled=pool).fit(RECIPES["quick"])
        shares = np.exp(model.score(others[1::2], extractor).log_probabilities)
        right = np.array(model.classes)[shares.argmax(1)] == [s.label for s in others[1::2]]
        assert not model.calibrated
        assert shares.max(1).mean() == pytest.approx(right.mean(), abs=0.03)
