"""The one route from images to a fitted describer's vectors."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from texture_app.features.augmentation import View
from texture_app.features.extraction import Descriptors, Extractor
from texture_app.model.describer import READING, Describer
from texture_app.progress import SILENT, Progress


def describe(
    describer: Describer,
    views: Sequence[View],
    extractor: Extractor | None = None,
    progress: Progress = SILENT,
    keep: Callable[[Tensor, Descriptors], Tensor] = lambda vectors, descriptors: vectors,
    stage: str = READING,
) -> Tensor:
    """A row for each view: its vector, or what `keep` takes of each batch of vectors."""
    for source in describer.sources:
        source.prepare(progress)
    batches = (extractor or Extractor()).map(
        lambda found: keep(describer(found), found), views, describer.needs, progress, stage
    )
    return torch.cat(list(batches))
