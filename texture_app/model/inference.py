"""The one path from a page's pictures to its predictions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from texture_app.data.samples import Sample
from texture_app.features.extraction import Extractor
from texture_app.leaves.framing import Pictures
from texture_app.leaves.profile import refusal_reason
from texture_app.model.close_calls import settled_scores
from texture_app.model.prediction import UNCALIBRATED, Prediction, join
from texture_app.model.texture_model import TextureModel
from texture_app.progress import SILENT, Progress


def predict_pages(
    model: TextureModel,
    pages: Sequence[tuple[Sample, Pictures]],
    extractor: Extractor | None = None,
    progress: Progress = SILENT,
) -> list[list[Prediction]]:
    """For each page, a prediction for each leaf. A page with no leaf gets one, which refuses."""
    shown = {one.key: one for _, pictures in pages for leaf in pictures.leaves for one in leaf}
    scores = settled_scores(model, list(shown.values()), extractor, progress)
    rows = {key: row for row, key in enumerate(shown)}
    probabilities = np.exp(scores.log_probabilities, dtype=np.float64)

    def vote(window: Sample) -> Prediction:
        row = rows[window.key]
        shares, novelty, margin = probabilities[row], scores.novelty[row], model.detector.margin
        return Prediction.of(model.classes, shares, novelty, window=window, margin=margin)

    def answer(page: Sample, pictures: Pictures, number: int) -> Prediction:
        votes = tuple(map(vote, pictures.leaves[number - 1] if pictures.leaves else ()))
        leaf = number if len(pictures.leaves) > 1 else None
        notes = pictures.notes + (UNCALIBRATED,) * (bool(votes) and not model.calibrated)
        found = join(votes, file=page.name, sample=page, leaf=leaf, votes=votes, notes=notes)
        if found.unknown and votes and votes[0].window:
            found = replace(found, reason=refusal_reason(votes[0].window, model.card.profile))
        return replace(found, on_plant=pictures.one_plant)

    return [
        [answer(page, pictures, at + 1) for at in range(len(pictures.leaves) or 1)]
        for page, pictures in pages
    ]
