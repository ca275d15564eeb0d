"""A collection's map: whose view of the images, where each lies, and what a model names it."""

import uuid
from dataclasses import dataclass, field, replace

import numpy as np

from texture_app.data.samples import Collection
from texture_app.insight.projection import principal_components, umap_layout
from texture_app.model.prediction import Prediction
from texture_app.progress import Progress
from texture_app.workspace import autoencoders, runs
from texture_app.workspace.autoencoders import SavedAutoencoder
from texture_app.workspace.runs import Run


@dataclass(frozen=True)
class Viewpoint:
    title: str
    run: Run | None = None
    transformed: bool = False
    autoencoder: SavedAutoencoder | None = None


@dataclass(frozen=True, eq=False)
class ImageMap:
    keys: tuple[str, ...]
    components: np.ndarray
    points: np.ndarray  # (images, 2)
    method: str
    id: str = field(default_factory=lambda: uuid.uuid4().hex)  # stays when UMAP replaces PCA


def keys_of(collection: Collection) -> tuple[str, ...]:
    return tuple(sample.key for sample in collection.samples)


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


def pca_map(collection: Collection, viewpoint: Viewpoint, progress: Progress) -> ImageMap:
    from texture_app.insight.embedding import embed_samples, texture_alone

    samples = collection.samples
    if viewpoint.run:
        model = runs.model_of(viewpoint.run.id)
        vectors = embed_samples(samples, model, viewpoint.transformed, progress)
    elif viewpoint.autoencoder:
        autoencoder = autoencoders.autoencoder_of(viewpoint.autoencoder)
        vectors = embed_samples(samples, autoencoder, False, progress)
    else:
        vectors = texture_alone(samples, progress)
    components = principal_components(vectors)
    return ImageMap(keys_of(collection), components, components[:, :2], "PCA")


def umap_map(drawn: ImageMap, progress: Progress) -> ImageMap:
    return replace(drawn, points=umap_layout(drawn.components, progress), method="UMAP")


def fair_answers(run: Run, collection: Collection, progress: Progress) -> dict[str, Prediction]:
    """By `Sample.key`, with the model's own names. An image that it may have learnt has none."""
    from texture_app.evaluation.fair_predictions import PERHAPS_LEARNT

    found = runs.predictions_as_trained(run, collection, progress)
    pairs = zip(collection.samples, found, strict=True)
    return {s.key: one for s, one in pairs if one.probabilities and one.basis != PERHAPS_LEARNT}
