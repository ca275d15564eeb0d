from dataclasses import replace

import numpy as np
import pytest
import torch

from texture_app import api
from texture_app.data.demo import demo_folder, draw_window
from texture_app.features.augmentation import KINDS, Look, View, turn_and_zoom, with_copies
from texture_app.model.second_look import LOOKS, look_again, usual_inches

SURE, CLOSE, STRANGE = [-2.0, 0, 0.9, 0.1], [-0.5, 1, 0.5, 0.4], [3.0, 0, 0.8, 0.2]


def reconsidered(samples, first, inches=None, later=(-2.0, 0, 0.0, 1.0)):
    asked = []

    def judge(views):
        asked.extend(views)
        return torch.tensor([later] * len(views))

    return look_again(samples, torch.tensor(first), inches, judge), asked


def test_only_doubtful_images_are_looked_at_again(three_species):
    samples = three_species.samples[:3]
    table, asked = reconsidered(samples, [SURE, CLOSE, STRANGE])
    assert asked == [View(sample, look=look) for sample in samples[1:] for look in LOOKS]
    assert table[0].tolist() == pytest.approx(SURE)
    assert table[:, 2:].argmax(1).tolist() == [0, 1, 1]
    assert (table[:, 0] < 0).all()


def test_a_close_call_between_look_alikes_is_not_looked_at_again(three_species):
    assert not reconsidered(three_species.samples[:1], [[-1.0, 0, 0.5, 0.4]])[1]


@pytest.mark.parametrize("novelty", [2.5, 5.0])
def test_a_look_that_is_not_clearly_more_familiar_changes_nothing(three_species, novelty):
    table, _ = reconsidered(three_species.samples[:1], [STRANGE], later=(novelty, 0, 0.0, 1.0))
    assert table[0].tolist() == pytest.approx(STRANGE)


def test_a_guessed_scale_has_no_more_say_than_the_first_look(three_species):
    def judge(views):
        return torch.tensor([[-2.0 if v.look.zoom > 1 else 5.0, 0, 0.4, 0.6] for v in views])

    table = look_again(three_species.samples[:1], torch.tensor([STRANGE]), None, judge)
    assert table[0, 2:].tolist() == pytest.approx([0.6, 0.4])


def test_an_image_at_another_resolution_is_shown_at_the_training_scale(three_species):
    learnt = [replace(sample, dpi=1200.0) for sample in three_species.samples]
    new = [replace(learnt[0], dpi=dpi) for dpi in (600.0, 1200.0, 2400.0, None)]
    _, asked = reconsidered(new, [SURE] * 4, usual_inches(learnt))
    assert [(v.sample.dpi, v.look) for v in asked] == [(600, Look(zoom=2)), (2400, Look(zoom=0.5))]
    assert usual_inches(three_species.samples) is None


@pytest.mark.parametrize(("degrees", "zoom"), [(45, 1), (0, 0.25), (0, 4)])
def test_turning_and_zooming_leave_no_empty_corner(degrees, zoom):
    image = draw_window(0, 0, 0).crop((0, 0, 128, 40)).point(lambda level: max(level, 60))
    assert np.asarray(turn_and_zoom(image, degrees, zoom)).max(2).min() > 30


def test_every_view_has_its_own_key_and_pixels(three_species):
    views = with_copies(three_species.samples, 108)
    assert {view.kind for view in views} == {None, *KINDS} - {"leaf"}
    views += [View(views[0].sample, look=look) for look in LOOKS]
    assert len({view.key for view in views}) == len(views)
    image = draw_window(0, 0, 0)
    assert all((view.render(image) != image) == (view != View(view.sample)) for view in views)


def test_look_alikes_that_differ_in_scale_keep_their_names():
    compared = api.compare(demo_folder(), ["quick"], {"second_look": [False, True]})
    once, twice = (evaluation.correct.sum() for evaluation in compared.evaluations)
    assert twice >= once - 2  # taking every look at its word loses six
