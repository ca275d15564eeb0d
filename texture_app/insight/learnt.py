"""What the neighbour autoencoder learns from a collection, in a form that a person can judge."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from texture_app.data.samples import Collection, Sample
from texture_app.data.splits import group_ids
from texture_app.encoding.arrays import sketch, unit
from texture_app.encoding.holdout import group_means
from texture_app.errors import UserError
from texture_app.evaluation.learning_curve import CurvePoint, curve_point, thinned, uses_unlabelled
from texture_app.evaluation.validation import Validation
from texture_app.features.cache import FeatureCache
from texture_app.features.extraction import Extractor
from texture_app.insight.embedding import EMBEDDING_SIZE, describe_all, neighbour_codes, with_codes
from texture_app.model.unlabelled import choose_by_specimen
from texture_app.progress import Progress
from texture_app.recipes import RECIPES

MAPPED_IMAGES, PAIRS, ROUNDS = 600, 12, 3
FEWEST_SPECIMENS = 6


@dataclass(frozen=True, eq=False)
class Learnt:
    images: int
    specimens: int
    mapped: tuple[Sample, ...]
    before: np.ndarray  # (mapped, 2)
    after: np.ndarray
    pairs: tuple[tuple[Sample, Sample], ...]  # an image each of two specimens, the closest first


def learn_from(samples: Sequence[Sample], progress: Progress) -> Learnt:
    """From as many images as a model would read. Labels play no part."""
    recipe, groups = RECIPES["default"], group_ids(samples).tolist()
    if len(set(groups)) < FEWEST_SPECIMENS:
        raise UserError(
            f"This learns by comparing {FEWEST_SPECIMENS} specimens or more, and here are "
            f"{len(set(groups))}. Choose a larger folder."
        )
    samples = [samples[at] for at in choose_by_specimen(samples, groups, recipe.unlabelled)]
    vectors = describe_all(samples, recipe, progress.part(0, 0.8))[1]
    codes = neighbour_codes(samples, vectors, progress.part(0.8, 0.85))
    plain = sketch(vectors, EMBEDDING_SIZE)
    taught = with_codes(plain, codes)
    before, after = (
        _lay_out(rows[:MAPPED_IMAGES])
        for rows in progress.part(0.85, 1).each((unit(plain), taught), "Drawing the maps")
    )
    specimens = torch.from_numpy(group_ids(samples))
    faces = dict(zip(specimens.tolist(), samples, strict=True))
    pairs = tuple((faces[a], faces[b]) for a, b in _pairs(unit(group_means(taught, specimens))))
    return Learnt(len(samples), len(faces), tuple(samples[:MAPPED_IMAGES]), before, after, pairs)


def measure_gain(collection: Collection, progress: Progress) -> CurvePoint | None:
    """Accuracy on held-out specimens with and without the unlabelled images, if labels allow.

    Where nearly all is labelled, it is what one labelled specimen a species would have given.
    """
    recipe = RECIPES["default"]
    try:
        trial = Validation("specimen-halves", rounds=ROUNDS).trial(collection, recipe.seed)
    except UserError:
        return None
    for tried in (trial, thinned(trial, 1, recipe.seed)):
        if uses_unlabelled(tried, recipe):
            return curve_point(tried, recipe, Extractor(FeatureCache()), None, progress)
    return None


def _pairs(places: Tensor) -> list[tuple[int, int]]:
    """Specimens that are each other's nearest, evenly from the closest to the loosest."""
    cosines, nearest = (places @ places.T).fill_diagonal_(-2).max(1)
    order, other = cosines.argsort(descending=True).tolist(), nearest.tolist()
    mutual = [(at, other[at]) for at in order if at < other[at] and other[other[at]] == at]
    return mutual[:: max(1, len(mutual) // PAIRS)][:PAIRS]


def _lay_out(rows: Tensor) -> np.ndarray:
    # UMAP would compile for a minute, and PCA cannot show twenty species apart.
    from sklearn.manifold import TSNE

    distances = torch.cdist(rows, rows).numpy()
    perplexity = min(30, len(rows) / 4)
    tsne = TSNE(
        perplexity=perplexity, max_iter=500, metric="precomputed", init="random", random_state=0
    )
    return tsne.fit_transform(distances)
