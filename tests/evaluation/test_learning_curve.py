from texture_app.evaluation.learning_curve import thinned, uses_unlabelled
from texture_app.evaluation.validation import Validation
from texture_app.recipes import RECIPES


def test_thinning_hides_labels_and_shows_no_test_specimen(three_species):
    whole = Validation("specimen-halves", rounds=2).trial(three_species, 0)
    trial = thinned(whole, 1, 0)
    for split, before in zip(trial.splits, whole.splits, strict=True):
        named = {trial.samples[at].specimen for at in split.train}
        hidden = trial.unlabelled(split)
        assert (len(named), split.test) == (3, before.test)
        assert {sample.label for sample in hidden} == {None}
        training_side = {whole.samples[at].specimen for at in before.train}
        assert {sample.specimen for sample in hidden} == training_side - named
    assert uses_unlabelled(trial, RECIPES["default"])
    assert not uses_unlabelled(trial, RECIPES["fv"])
    assert not uses_unlabelled(whole, RECIPES["default"])
