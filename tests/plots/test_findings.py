"""What is read off an evaluation for its figures: pairs, orders, typical images and verdicts."""

import re
from dataclasses import replace

import numpy as np
import pytest

from texture_app.errors import UserError
from texture_app.evaluation import confusions, verdicts
from texture_app.evaluation.metrics import Estimate
from texture_app.export import evaluation_tables as tables
from texture_app.export.methods import tally_remarks
from texture_app.plots.marks import short_names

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


def with_columns(evaluation, **columns):
    """Each column is a function of a sample."""
    samples = (
        replace(s, columns={name: of(s) for name, of in columns.items()})
        for s in evaluation.samples
    )
    return replace(evaluation, samples=tuple(samples))


def test_accuracy_is_broken_down_by_a_column(evaluation_of):
    evaluation = evaluation_of(("ash", "elm"), [[3, 1], [0, 4]])
    evaluation = with_columns(
        evaluation, Site=lambda s: {"2": "", "3": "kew"}.get(s.name[0], "Kew")
    )
    rows = [(v.value, v.images, v.accuracy.value) for v in evaluation.by_column("site")]
    assert rows == [("(blank)", 1, 1), ("Kew", 7, pytest.approx(6 / 7))]


def test_the_headline_says_what_it_hides_under_present_names(evaluation_of):
    even = evaluation_of(("ash", "elm"), [[4, 0], [0, 4]])
    assert (
        with_columns(even, family=lambda s: s.label, tree=lambda s: s.name).with_notes().notes == ()
    )
    one_each, one_for_all = (
        with_columns(even, tree=lambda s: s.label, scanner=lambda s: "V600").with_notes().notes
    )
    assert one_each.startswith("Each species comes from one tree")
    assert one_for_all.startswith("All images come from one scanner")

    lopsided = evaluation_of(("ash", "elm"), [[18, 0], [2, 0]]).with_notes()
    (note,) = lopsided.renamed({"ash": "Fraxinus"}).notes
    assert note.startswith("Fraxinus makes up 90%") and "other 2 tests 0.0%" in note
    (note,) = evaluation_of(("ash", "elm"), [[18, 0], [0, 2]]).with_notes().notes
    assert "other 2 tests 100.0%" in note


def test_results_are_read_by_genus_and_by_family(evaluation_of):
    names = ("Acer rubrum", "Fagus sylvatica", "Quercus alba", "Quercus robur L.")
    evaluation = evaluation_of(names, [[4, 0, 0, 0], [0, 3, 1, 0], [0, 0, 2, 2], [0, 0, 0, 4]])
    genera = evaluation.at_rank("genus")
    assert genera.classes == ("Acer", "Fagus", "Quercus")
    assert genera.confusion.tolist() == [[4, 0, 0], [0, 3, 1], [0, 0, 8]]
    with pytest.raises(UserError, match="column family"):
        evaluation.at_rank("family")
    families = with_columns(
        evaluation, Family=lambda s: "" if s.label < "B" else "Fagaceae"
    ).at_rank("family")
    assert (families.classes, families.accuracy.value) == (("Acer rubrum", "Fagaceae"), 1)
    assert any("family is not known: Acer rubrum" in note for note in families.notes)


def test_the_tree_joins_the_likest_first_and_follows_a_merge(evaluation_of):
    places = np.array([0.0, 1, 5, np.nan])
    evaluation = evaluation_of(("a", "b's", "c", "d"), 2 * np.eye(4, dtype=int))
    evaluation = replace(evaluation, distances=abs(places - places[:, None]))
    tree = evaluation.likeness.newick()
    assert sorted(re.findall(r"('.+?'|\)):([\d.]+)", tree)) == [
        ("'a'", "0.500000"),
        ("'b''s'", "0.500000"),
        ("'c'", "2.250000"),
        (")", "1.750000"),
    ]
    merged = evaluation.renamed({"b's": "a"}).likeness
    assert merged.classes == ("a", "c")
    np.testing.assert_allclose(merged.distances, [[0, 4.5], [4.5, 0]])


def test_short_names_lose_their_authors_and_never_their_epithets():
    names = [
        "Handroanthus chrysotrichus (Mart. ex DC.) Mattos",
        "Handroanthus albus (Cham.) Mattos",
        "Quercus lanuginosa (Lam.) Steud.",
        "Quercus lanuginosa Thuill.",
    ]
    assert short_names(names, 23) == ["Handroan. chrysotrichus", "Handroanthus albus", *names[2:]]


def test_a_refused_answer_has_no_name(evaluation_of):
    evaluation = evaluation_of(("ash", "elm"), [[1, 0], [0, 1]])
    refused, named = tables.answer_rows(replace(evaluation, novelty=np.array([1.0, -1])))
    assert (refused["named_as"], refused["confidence"], refused["nearest"]) == (None, None, "ash")
    assert named["named_as"] == "elm"
    assert verdicts.on_refusals(evaluation) == []
    (warning,) = verdicts.on_refusals(replace(evaluation, novelty=np.array([1.0, -1])))
    assert "refused 50%" in warning and "name 50% of all" in warning
