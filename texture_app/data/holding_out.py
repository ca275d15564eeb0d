"""Splits that test each value of a column, such as a site, by a model of the other values."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from texture_app.data.columns import column_values
from texture_app.data.samples import Sample, Split
from texture_app.data.splits import FOLDS, class_ids, deal, group_ids, split_of
from texture_app.errors import UserError


def hold_out_splits(samples: Sequence[Sample], column: str, seed: int) -> list[Split]:
    """An image is tested once, unless its class has nothing to train on outside its value.

    Images with no value take no part, as they may have the one that is held out.
    """
    values = np.array([value or "" for value in column_values(samples, column)], object)
    if len(found := sorted(set(values) - {""})) < 2:
        raise UserError(
            f"The column {column} has {f'only the value {found[0]}' if found else 'no value'} for "
            "the labelled images, so nothing can be held out. Choose a column with two or more."
        )
    groups, classes = group_ids(samples), class_ids(samples)
    rng, splits = np.random.default_rng(seed), []
    for value in found:
        others = (values != value) & (values != "")
        for test in _parts(values == value, others, groups, classes, rng):
            train = others & ~np.isin(groups, groups[test])
            nameable = test & np.isin(classes, classes[train])
            if nameable.any() and len(set(classes[train])) > 1:
                splits.append(split_of(train, nameable))
    if not splits:
        raise UserError(
            f"Nothing can be tested by holding out {column}: no species has one specimen under one "
            f"{column} and a second under another. Add some, or choose another column."
        )
    return splits


def _parts(
    held: np.ndarray,
    others: np.ndarray,
    groups: np.ndarray,
    classes: np.ndarray,
    rng: np.random.Generator,
) -> Iterator[np.ndarray]:
    """A tested specimen cannot train, even under another value. So the held images are tested in
    as many parts as leave each class about four fifths of its training images."""
    size = classes.max() + 1
    lost = np.bincount(classes[others & np.isin(groups, groups[held])], minlength=size)
    share = lost / np.bincount(classes[others], minlength=size).clip(1)
    count = max(1, math.ceil(FOLDS * share.max()))
    dense = (np.unique(ids[held], return_inverse=True)[1] for ids in (groups, classes))
    hands = np.full(len(held), -1)
    hands[held] = deal(next(dense), next(dense), count, rng).clip(0)
    return (hands == hand for hand in range(count))
