"""Would more leaves help? Accuracy as the labelled specimens of each species are thinned out."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from texture_app.data.splits import group_ids
from texture_app.evaluation.metrics import Estimate
from texture_app.evaluation.trials import run_trial
from texture_app.evaluation.validation import Trial
from texture_app.features.autoencoder import Autoencoder
from texture_app.features.extraction import Extractor
from texture_app.model.unlabelled import choose_pool
from texture_app.progress import Progress
from texture_app.recipes import Recipe

MOST_POINTS = 5


@dataclass(frozen=True)
class CurvePoint:
    specimens: float  # labelled in training, a species, on average
    accuracy: Estimate  # from those alone
    with_unlabelled: Estimate | None = None  # the others train too, without their labels


def learning_curve(
    trial: Trial,
    recipe: Recipe,
    extractor: Extractor,
    autoencoder: Autoencoder | None,
    progress: Progress,
) -> list[CurvePoint]:
    """The same test images at every point, from all training specimens down by halves."""
    most = max(max(turns.values()) for turns in _turns(trial, recipe.seed)) + 1
    sizes = sorted({max(1, round(most / 2**halvings)) for halvings in range(MOST_POINTS)})
    return [
        curve_point(
            thinned(trial, size, recipe.seed),
            recipe,
            extractor,
            autoencoder,
            progress.share(index, len(sizes), f"Up to {size} a species"),
        )
        for index, size in enumerate(sizes)
    ]


def thinned(trial: Trial, size: int, seed: int) -> Trial:
    """With the labels of all but `size` training specimens of each species withheld."""
    splits = tuple(
        replace(split, train=tuple(at for at in split.train if turns[at] < size))
        for split, turns in zip(trial.splits, _turns(trial, seed), strict=True)
    )
    return replace(trial, splits=splits, withholds=True)


def uses_unlabelled(trial: Trial, recipe: Recipe) -> bool:
    return any(
        choose_pool([trial.samples[at] for at in s.train], trial.unlabelled(s), recipe.unlabelled)
        for s in trial.splits
    )


def curve_point(
    trial: Trial,
    recipe: Recipe,
    extractor: Extractor,
    autoencoder: Autoencoder | None,
    progress: Progress,
) -> CurvePoint:
    recipes = [recipe.changed(unlabelled=0), *[recipe] * uses_unlabelled(trial, recipe)]
    results = run_trial(trial, recipes, extractor, autoencoder, progress)
    groups = group_ids(trial.samples)
    specimens = np.mean([len(set(groups[list(split.train)])) for split in trial.splits])
    both = results[-1].accuracy if recipe.unlabelled else None
    return CurvePoint(float(specimens) / len(results[0].classes), results[0].accuracy, both)


def _turns(trial: Trial, seed: int) -> list[dict[int, int]]:
    """For each split, the turn of each training image's specimen within its class."""
    groups, rng = group_ids(trial.samples), np.random.default_rng(seed)
    found = []
    for split in trial.splits:
        turns: dict[str | None, dict[int, int]] = defaultdict(dict)
        for at in rng.permutation(split.train):
            own = turns[trial.samples[at].label]
            own.setdefault(groups[at], len(own))
        found.append({at: turns[trial.samples[at].label][groups[at]] for at in split.train})
    return found
