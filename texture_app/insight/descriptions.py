"""A vector for each image of a collection, for maps, suggestions and suspects."""

from collections.abc import Sequence

import torch
from torch import Tensor

from texture_app.data.samples import Sample
from texture_app.encoding.arrays import sketch
from texture_app.errors import UserError
from texture_app.features.augmentation import View
from texture_app.features.autoencoder import Autoencoder
from texture_app.features.extraction import Descriptors, Extractor
from texture_app.model.describer import READING, fit_describer
from texture_app.model.planning import plan
from texture_app.model.texture_model import TextureModel
from texture_app.progress import Progress
from texture_app.recipes import Recipe


def describe_all(
    samples: Sequence[Sample],
    recipe: Recipe,
    autoencoder: Autoencoder | None,
    extractor: Extractor,
    progress: Progress,
) -> Tensor:
    """Fitted on all of the images, without labels, so no accuracy may be measured on these."""
    if len(samples) < 2:
        raise UserError("This needs two readable images or more. Open a larger folder.")
    sources, plans = plan(recipe, samples, autoencoder, progress.part(0, 0.02))
    views = [View(sample) for sample in samples]
    return fit_describer(recipe, sources, plans, views, extractor, {}, progress.part(0.02, 1))[1]


def describe_with(
    model: TextureModel,
    samples: Sequence[Sample],
    transformed: bool,
    size: int,
    extractor: Extractor,
    progress: Progress,
) -> Tensor:
    """Sketches of the model's vectors, before or after its transform, such as NFT."""
    transform = model.head.transform if transformed else None

    def describe(descriptors: Descriptors) -> Tensor:
        vectors = model.describer(descriptors)
        return sketch(transform(vectors) if transform else vectors, size)

    model.prepare(progress.part(0, 0))
    views = [View(sample) for sample in samples]
    return torch.cat(list(extractor.map(describe, views, model.describer.needs, progress, READING)))
