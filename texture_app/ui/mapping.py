"""What the Map tab draws: whose view of the images, where each lies, and what a model names it."""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from texture_app.data.samples import Collection, Sample
from texture_app.insight.projection import FEWEST_FOR_UMAP, principal_components, umap_layout
from texture_app.progress import Progress
from texture_app.workspace import autoencoders, runs
from texture_app.workspace.autoencoders import SavedAutoencoder
from texture_app.workspace.runs import Run

Named = dict[str, tuple[str, float]]  # the answer and its confidence, by `Sample.key`


@dataclass(frozen=True)
class Viewpoint:
    title: str
    run: Run | None = None
    transformed: bool = False
    autoencoder: SavedAutoencoder | None = None


@dataclass(frozen=True, eq=False)
class ImageMap:
    keys: tuple[str, ...]
    points: np.ndarray  # (images, 2)
    method: str
    judge: Run | None  # the model that gave the answers
    answers: Named
    id: str = field(default_factory=lambda: uuid.uuid4().hex)  # stays when UMAP replaces PCA


def viewpoints() -> dict[str, Viewpoint]:
    found = {}
    for run in runs.list_runs()[0]:
        if run.recipe.transform == "none":
            found[run.id] = Viewpoint(f"Model: {run.name}", run)
            continue
        transform = run.recipe.transform
        stage = f"its {transform}" if "autoencoder" in transform else transform.upper()
        found[run.id] = Viewpoint(f"Model: {run.name}, before {stage}", run)
        found[f"{run.id}-after"] = Viewpoint(f"Model: {run.name}, after {stage}", run, True)
    for saved in autoencoders.list_autoencoders()[0]:
        found[f"{saved.id}-{saved.steps}"] = Viewpoint(
            f"Autoencoder: {saved.name}", None, False, saved
        )
    return found | {"plain": Viewpoint("Texture alone, with no model or labels")}


def draw_maps(
    collection: Collection, viewpoint: Viewpoint, judge: Run | None, progress: Progress
) -> Iterator[ImageMap]:
    """The PCA map as soon as the images are read, then the UMAP map."""
    from texture_app import api

    source: Any = None
    if viewpoint.run:
        source = runs.model_of(viewpoint.run.id)
    elif viewpoint.autoencoder:
        source = autoencoders.autoencoder_of(viewpoint.autoencoder)
    vectors = api.embed(
        collection, source, transformed=viewpoint.transformed, progress=progress.part(0, 0.6)
    )
    answers = _answers(judge, collection.samples, progress.part(0.6, 0.7)) if judge else {}
    components = principal_components(vectors)
    keys = tuple(sample.key for sample in collection.samples)
    first = ImageMap(keys, components[:, :2], "PCA", judge, answers)
    yield first
    if len(keys) >= FEWEST_FOR_UMAP:
        yield replace(first, points=umap_layout(components, progress.part(0.7, 1)), method="UMAP")


def _answers(run: Run, samples: Sequence[Sample], progress: Progress) -> Named:
    """Held-out answers where the run has them, as a model is always right on what it learnt."""
    from texture_app.features.cache import FeatureCache
    from texture_app.features.extraction import Extractor

    answers: Named = {}
    if run.accuracy is not None:
        tests = runs.evaluation_of(run.id)
        tested = [tests.samples[at] for at in tests.positions]
        answers = _named(tested, tests.classes, tests.log_probabilities)
        learnt = {sample.image_id for sample in tests.samples}
        samples = [sample for sample in samples if sample.image_id not in learnt]
    if samples:
        model = runs.model_of(run.id)
        scores = model.score(samples, Extractor(FeatureCache()), progress)
        answers |= _named(samples, model.classes, scores.log_probabilities)
    return answers


def _named(samples: Sequence[Sample], classes: Sequence[str], logs: np.ndarray) -> Named:
    rows = zip(samples, logs.argmax(1), np.exp(logs.max(1)).tolist(), strict=True)
    return {sample.key: (classes[best], confidence) for sample, best, confidence in rows}
