"""What is read off an evaluation for its figures: pairs, orders, typical images and verdicts."""

from dataclasses import replace

import numpy as np
import pytest

from texture_app.evaluation import confusions, verdicts
from texture_app.evaluation.metrics import Estimate
from texture_app.export import evaluation_tables as tables
from texture_app.export.methods import tally_remarks

CLASSES = ("ash", "beech", "cherry", "elm")
COUNTS = [[5, 0, 0, 1], [0, 6, 0, 0], [0, 0, 0, 0], [3, 0, 1, 2]]


def test_a_pair_is_named_in_its_commoner_direction(evaluation_of):
    assert list(map(str, confusions.confused_pairs(evaluation_of(CLASSES, COUNTS)))) == [
        "elm was taken for ash in 3 of 6 tests, and the reverse in 1.",
        "elm was taken for cherry in 1 of 6 tests.",
    ]


def test_confused_classes_come_together_and_first():
    counts = 10 * np.eye(100, dtype=int)
    counts[90, 7], counts[50, 20] = 6, 2
    order = confusions.class_order(counts, together=True)
    assert (set(order[:2]), set(order[2:4])) == ({7, 90}, {20, 50})
    assert order[4:] == sorted(set(range(100)) - {7, 20, 50, 90})


def test_a_cell_has_its_own_images_and_typical_ones_are_of_different_specimens(evaluation_of):
    evaluation = evaluation_of(CLASSES, COUNTS)
    inside = confusions.images_answered(evaluation, "elm", "ash")
    assert [sample.name for sample in inside] == ["14.png", "13.png", "12.png"]
    typical = confusions.typical_images(evaluation, "ash", 5)
    assert [sample.name for sample in typical] == ["4.png", "3.png", "1.png"]


def test_a_class_that_is_never_right_still_has_an_image(evaluation_of):
    evaluation = evaluation_of(("ash", "elm"), [[2, 0], [2, 0]])
    assert confusions.typical_images(evaluation, "elm", 1)[0].label == "elm"


def test_rows_of_the_matrix_are_true_species(evaluation_of):
    rows = list(tables.confusion_rows(evaluation_of(CLASSES, COUNTS), percentages=True))
    assert list(rows[3].values()) == ["elm", 50, 0, 16.67, 33.33]
    assert list(rows[2].values()) == ["cherry", 0, 0, 0, 0]


@pytest.mark.parametrize(("before", "word"), [(0.8, "Yes"), (0.88, "Perhaps"), (0.899, "Not much")])
def test_the_curve_answers_whether_more_leaves_would_help(before, word):
    curve = [(8.0, Estimate(before, 0.7, 0.95)), (16.0, Estimate(0.9, 0.86, 0.93))]
    assert verdicts.on_more_leaves(curve).startswith(word)


def test_a_flat_but_uncertain_curve_is_not_called_level():
    unsure = Estimate(0.73, 0.6, 0.83)
    assert "too few specimens to tell" in verdicts.on_more_leaves([(2.0, unsure), (4.8, unsure)])


def test_a_headline_that_differs_from_the_matrix_says_why(evaluation_of):
    even = evaluation_of(CLASSES, COUNTS)
    assert tally_remarks(even) == []
    (remark,) = tally_remarks(replace(even, rounds=(even.positions > 1).astype(int)))
    assert "mean of 2 rounds" in remark
    assert "13 of 18 answers were right (72.2%)" in remark
    assert tally_remarks(replace(even, samples=even.samples * 2)) == [
        "With 1 round, 18 of the 36 images were tested."
    ]
