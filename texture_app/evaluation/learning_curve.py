"""Would more leaves help? Accuracy as the specimens of each species are thinned out."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from texture_app.data.splits import group_ids
from texture_app.evaluation.metrics import Estimate
from texture_app.evaluation.trials import Trial, run_trial
from texture_app.features.autoencoder import Autoencoder
from texture_app.features.extraction import Extractor
from texture_app.progress import Progress
from texture_app.recipes import Recipe

MOST_POINTS = 5


@dataclass(frozen=True)
class CurvePoint:
    specimens: float  # in training, a species, on average
    accuracy: Estimate


def learning_curve(
    trial: Trial,
    recipe: Recipe,
    extractor: Extractor,
    autoencoder: Autoencoder | None,
    progress: Progress,
) -> list[CurvePoint]:
    """The same test images at every point, from all training specimens down by halves."""
    groups = group_ids(trial.samples)
    rng = np.random.default_rng(recipe.seed)
    ranks = []  # for each split, the turn of each training image's specimen within its class
    for split in trial.splits:
        turns: dict[str | None, dict[int, int]] = defaultdict(dict)
        for at in rng.permutation(split.train):
            own = turns[trial.samples[at].label]
            own.setdefault(groups[at], len(own))
        ranks.append({at: turns[trial.samples[at].label][groups[at]] for at in split.train})

    most = max(max(rank.values()) for rank in ranks) + 1
    sizes = sorted({max(1, round(most / 2**halvings)) for halvings in range(MOST_POINTS)})
    points = []
    for index, size in enumerate(sizes):
        splits = tuple(
            replace(split, train=tuple(at for at in split.train if rank[at] < size))
            for split, rank in zip(trial.splits, ranks, strict=True)
        )
        step = progress.share(index, len(sizes), f"Up to {size} a species")
        (result,) = run_trial(replace(trial, splits=splits), [recipe], extractor, autoencoder, step)
        specimens = np.mean([len(set(groups[list(split.train)])) for split in splits])
        points.append(CurvePoint(float(specimens) / len(result.classes), result.accuracy))
    return points
