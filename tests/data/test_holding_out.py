from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from texture_app.data.holding_out import hold_out_splits
from texture_app.data.samples import Collection, Sample
from texture_app.errors import UserError
from texture_app.evaluation.validation import Validation


def samples_of(rows):
    """Of a label, a specimen and a site each."""
    return tuple(
        Sample(Path(), f"{at}.png", str(at), f"s{leaf}", (8, 8), label, columns={"Site": site})
        for at, (label, leaf, site) in enumerate(rows)
    )


def trial_of(rows, column="site", **options):
    return Validation(hold_out=column, **options).trial(Collection(Path(), samples_of(rows)), 0)


@settings(derandomize=True, deadline=None, database=None, max_examples=100)
@given(
    st.lists(
        st.tuples(st.sampled_from("abc"), st.integers(0, 15), st.sampled_from(["x", "y", "z", ""])),
        min_size=10,
    )
)
def test_no_value_or_specimen_is_on_both_sides(rows):
    try:
        splits = hold_out_splits(samples_of(rows), "Site", 0)
    except UserError:
        return
    tested = [at for split in splits for at in split.test]
    assert len(tested) == len(set(tested))
    for split in splits:
        train, test = (
            [set(x) for x in zip(*(rows[at] for at in side), strict=True)]
            for side in (split.train, split.test)
        )
        assert test[0] <= train[0] and not test[1] & train[1] and not test[2] & train[2]
        assert len(test[2]) == 1 and "" not in test[2] | train[2]


def test_specimens_under_every_value_are_all_tested_in_folds():
    rows = [(c, f"{c}{n}", site) for c, n, site in product("ab", range(10), ("front", "back"))]
    splits = trial_of(rows).splits
    assert sorted(at for split in splits for at in split.test) == list(range(40))
    assert [len(split.train) for split in splits] == [16] * 10


def test_values_with_specimens_of_their_own_take_a_round_each():
    rows = [(c, c + site, site) for c, site in product("ab", ("Kew", "kew ", "Lund", "Oslo", "NA"))]
    trial = trial_of(rows)
    assert [len(split.test) for split in trial.splits] == [4, 2, 2]
    assert trial.notes == ("Left out of the test, with no Site: 2 images.",)


def test_no_unlabelled_image_of_a_tested_specimen_or_value_trains():
    rows = [(c, c + site, site) for c, site in product("ab", "xy")]
    rows += [(None, "ax", "y"), (None, 1, "x"), (None, 2, ""), (None, 3, "y")]
    trial = trial_of(rows)
    assert [[s.specimen for s in trial.unlabelled(split)] for split in trial.splits] == [
        ["s3"],
        ["s1"],
    ]
    fewer = replace(trial.splits[0], train=trial.splits[0].train[:1])
    withheld = replace(trial, withholds=True).unlabelled(fewer)
    assert [(s.specimen, s.label) for s in withheld] == [("sby", None), ("s3", None)]


@pytest.mark.parametrize(
    ("sites", "options", "cause"),
    [
        ("xyxy", {"column": "tree"}, "no column 'tree'. Choose from Site"),
        ("xxxx", {}, "only the value x"),
        ("xxyy", {}, "no species has one specimen under one Site"),
        ("xyxy", {"protocol": "random-halves"}, "Give only one"),
    ],
)
def test_what_cannot_be_held_out_is_explained(sites, options, cause):
    with pytest.raises(UserError, match=cause):
        trial_of(list(zip("aabb", range(4), sites, strict=True)), **options)
