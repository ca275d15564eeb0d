"""Scores whose name does not depend on the machine: what int8 could tip is done in float32."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from texture_app.data.samples import Sample
from texture_app.features.extraction import Extractor
from texture_app.features.sources import BackboneSource
from texture_app.model.texture_model import Scores, TextureModel
from texture_app.progress import Progress

CLOSE_RIVAL = 0.25  # in log-probability, between the two best classes
CLOSE_LIMIT = 0.1  # in novelty, either side of being refused


def settled_scores(
    model: TextureModel, samples: Sequence[Sample], extractor: Extractor | None, progress: Progress
) -> Scores:
    scores = model.score(samples, extractor, progress.part(0, 0.9))
    best = np.sort(scores.log_probabilities, axis=1)[:, -2:]
    rivalled = (np.diff(best, axis=1) < CLOSE_RIVAL).any(1)
    close = np.flatnonzero(rivalled | (abs(scores.novelty) < CLOSE_LIMIT)).tolist()
    if not close:
        return scores
    sources = tuple(
        replace(source, exact=True)
        if isinstance(source, BackboneSource) and source.number_format.startswith("int8")
        else source
        for source in model.describer.sources
    )
    if sources != model.describer.sources:
        exact = replace(model, describer=replace(model.describer, sources=sources))
        again = exact.score([samples[at] for at in close], extractor, progress.part(0.9, 1))
        scores.log_probabilities[close] = again.log_probabilities
        scores.novelty[close] = again.novelty
    return scores
