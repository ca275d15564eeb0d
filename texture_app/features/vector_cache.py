"""A whole collection's vectors on disk. They are a thirtieth of its descriptors' size."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from texture_app.cache import Cache
from texture_app.data.samples import Sample
from texture_app.features.sources import Source
from texture_app.recipes import Recipe

MOST_BYTES = 2e9


def remembered_vectors(
    compute: Callable[[], Tensor],
    samples: Sequence[Sample],
    recipe: Recipe,
    sources: Sequence[Source],
) -> Tensor:
    """What `compute` gives in float16, a row a sample. No label or split may affect it."""
    cache = Cache("vectors", MOST_BYTES)
    key = {
        "images": [sample.key for sample in samples],
        "recipe": recipe.model_dump(),
        "sources": [(source.cache_key, source.number_format) for source in sources],
    }
    if stored := cache.view(**key):
        return torch.frombuffer(stored, dtype=torch.float16).view(len(samples), -1)
    vectors = compute()
    cache.put(vectors.numpy().data.cast("B"), **key)  # type: ignore[arg-type]
    return vectors
