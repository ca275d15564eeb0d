"""A model's answer for each image and specimen of a collection, held out wherever it can be."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from texture_app.data.samples import Collection, Sample
from texture_app.evaluation.results import Evaluation
from texture_app.features.cache import FeatureCache
from texture_app.features.extraction import Extractor
from texture_app.insight.suggestions import Suggestions
from texture_app.labels.determinations import Prediction, Predictions
from texture_app.leaves.framing import ScanProfile, frame
from texture_app.model.answers import combine
from texture_app.model.texture_model import TextureModel
from texture_app.model.training import labels_digest
from texture_app.progress import SILENT, Progress

HELD_OUT, NEW, PERHAPS_LEARNT = "held-out test", "model", "model, which may have learnt this image"
SUGGESTED = "suggestion from the labels so far"


class _Evidence(NamedTuple):
    classes: tuple[str, ...]
    log_probabilities: np.ndarray  # (answers, classes)
    novelty: np.ndarray
    basis: str


def predict(
    collection: Collection,
    model: TextureModel,
    evaluation: Evaluation | None = None,
    renamed: Mapping[str, str] | None = None,
    progress: Progress = SILENT,
) -> Predictions:
    """Images that the evaluation tested get its answers, and the others get the model's."""
    held_out = dict(_held_out(evaluation)) if evaluation else {}
    learnt = _learnt(collection, model, evaluation)
    rest = [sample for sample in collection.samples if sample.key not in held_out]
    crowded = {sample.image_id for sample in collection.samples if (sample.leaf or 1) > 1}
    framed = {
        sample.key: _pictures(sample, model.card.profile, sample.image_id in crowded)
        for sample in progress.part(0, 0.1).each(rest, "Framing")
    }
    pictures = {picture.key: picture for group in framed.values() for picture in group}
    scores = model.score([*pictures.values()], Extractor(FeatureCache()), progress.part(0.1, 1))
    row_of, evidence = {key: row for row, key in enumerate(pictures)}, dict(held_out)
    for key, group in framed.items():
        if rows := [row_of[picture.key] for picture in group]:
            basis = PERHAPS_LEARNT if group[0].digest in learnt else NEW
            evidence[key] = _Evidence(
                model.classes, scores.log_probabilities[rows], scores.novelty[rows], basis
            )

    def verdict(positions: Sequence[int]) -> Prediction | None:
        keys = [collection.samples[at].key for at in positions]
        found = [evidence[key] for key in keys if key in evidence]
        fair = [one for one in found if one.basis == HELD_OUT] or found
        return _verdict(fair, renamed or {}) if fair else None

    return Predictions(
        [verdict([at]) for at in range(len(collection.samples))],
        {name: joint for name, at in collection.specimens.items() if (joint := verdict(at))},
    )


def from_suggestions(collection: Collection, suggestions: Suggestions) -> Predictions:
    basis = SUGGESTED + ("" if suggestions.calibrated else ", uncalibrated")
    by_specimen = {
        one.specimen: Prediction(*one.names[0], one.unfamiliar, basis)
        for one in suggestions.queue
        if one.names
    }
    return Predictions([by_specimen.get(s.specimen) for s in collection.samples], by_specimen)


def _held_out(evaluation: Evaluation) -> Iterator[tuple[str, _Evidence]]:
    rows = defaultdict(list)
    for row, position in enumerate(evaluation.positions):
        rows[evaluation.samples[position].key].append(row)
    for key, own in rows.items():
        logs, novelty = evaluation.log_probabilities[own], evaluation.novelty[own]
        yield key, _Evidence(evaluation.classes, logs, novelty, HELD_OUT)


def _learnt(collection: Collection, model: TextureModel, evaluation: Evaluation | None) -> set[str]:
    """The digests of the files that the model may have learnt."""
    if evaluation and labels_digest(evaluation.samples) == model.card.labels_digest:
        return {sample.digest for sample in evaluation.samples}
    keys = [reference[0] for reference in model.detector.references if reference]
    listed = {key.partition("-")[0] for key in keys}
    # A large model lists only some of its images.
    return listed | {s.digest for s in collection.labelled if len(keys) < model.card.images}


def _pictures(sample: Sample, profile: ScanProfile, crowded: bool) -> list[Sample]:
    """The image as the model's own were cut. A sheet of several leaves has no one answer."""
    if sample.leaf:
        scale = sample.dpi / profile.dpi if sample.dpi and profile.dpi else 1
        if profile.windows and abs(sample.extent[0] - (profile.size or 0) * scale) <= 1:
            return [sample]
        if crowded:
            return []
        sample = replace(sample, leaf=None, box=None)
    leaves = [[sample]] if sample.box else frame(sample, profile).leaves
    return leaves[0] if len(leaves) == 1 else []


def _verdict(found: Sequence[_Evidence], renamed: Mapping[str, str]) -> Prediction:
    joint = combine(np.concatenate([one.log_probabilities for one in found]))
    chances: dict[str, float] = defaultdict(float)
    for name, chance in zip(found[0].classes, joint.tolist(), strict=True):
        chances[renamed.get(name, name)] += chance
    best = max(chances, key=chances.__getitem__)
    unknown = bool(np.concatenate([one.novelty for one in found]).mean() > 0)
    unseen = all(one.basis != PERHAPS_LEARNT for one in found)
    return Prediction(
        best, chances[best], unknown, found[0].basis if unseen else PERHAPS_LEARNT, unseen
    )
