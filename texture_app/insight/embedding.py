"""A short vector for each image, for maps and for users' own statistics."""

from collections.abc import Sequence

import numpy as np

from texture_app.data.samples import Sample
from texture_app.encoding.arrays import sketch
from texture_app.features.autoencoder import Autoencoder
from texture_app.features.cache import FeatureCache
from texture_app.features.extraction import Extractor
from texture_app.insight.descriptions import describe_all, describe_with
from texture_app.model.texture_model import TextureModel
from texture_app.progress import Progress
from texture_app.recipes import RECIPES, Recipe

EMBEDDING_SIZE = 2048


def embed_samples(
    samples: Sequence[Sample],
    source: TextureModel | Autoencoder | Recipe | None,
    transformed: bool,
    progress: Progress,
) -> np.ndarray:
    extractor = Extractor(FeatureCache())
    if isinstance(source, TextureModel):
        return describe_with(
            source, samples, transformed, EMBEDDING_SIZE, extractor, progress
        ).numpy()
    if isinstance(source, Autoencoder):
        vectors = describe_all(samples, RECIPES["autoencoder"], source, extractor, progress)
    else:
        vectors = describe_all(samples, source or RECIPES["default"], None, extractor, progress)
    return sketch(vectors, EMBEDDING_SIZE).numpy()
