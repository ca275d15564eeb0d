"""Accuracy on test images that were scanned otherwise than the training images."""

import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter
from scipy import ndimage

from benchmarks.bench import Bench, Table, percent
from texture_app.data.images import probe, read_samples
from texture_app.data.samples import Sample
from texture_app.model.texture_model import Scores, TextureModel, load_model
from texture_app.model.training import Trainer
from texture_app.recipes import make_recipe

Change = Callable[[Image.Image], Image.Image]
CONFIDENT = 0.9


def _warp(degrees: float = 0, zoom: float = 1) -> Change:
    """Within the same frame, whose corners or margins the mirrored image fills."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    matrix = np.array([[cos, -sin], [sin, cos]]) / zoom

    def change(image: Image.Image) -> Image.Image:
        centre = (np.array(image.size[::-1]) - 1) / 2
        bands = [
            ndimage.affine_transform(band, matrix, centre - matrix @ centre, mode="reflect")
            for band in np.asarray(image, np.float32).transpose(2, 0, 1)
        ]
        return Image.fromarray(np.dstack(bands).round().clip(0, 255).astype(np.uint8))

    return change


WARMER = (1.08, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0.92, 0)
CHANGES: dict[str, Change] = {
    "Turned 90°": lambda image: image.rotate(90, expand=True),
    "Turned 30°": _warp(degrees=30),
    "25% larger": _warp(zoom=1.25),
    "25% smaller": _warp(zoom=0.75),
    "15% brighter": lambda image: ImageEnhance.Brightness(image).enhance(1.15),
    "15% darker": lambda image: ImageEnhance.Brightness(image).enhance(0.85),
    "Red +8%, blue −8%": lambda image: image.convert("RGB", WARMER),
    "Blurred, σ 0.7 px": lambda image: image.filter(ImageFilter.GaussianBlur(0.7)),
    "JPEG, quality 75": lambda image: image,
}


def robustness(bench: Bench) -> Table:
    recipe = make_recipe(bench.recipes[0] if bench.recipes else "default")
    sides = [bench.sides(split) for split in bench.trial.splits]
    shown = set(sorted(bench.trial.samples, key=lambda sample: sample.key)[: bench.images])
    sides = [(train, [sample for sample in test if sample in shown]) for train, test in sides]
    models = [Trainer(train, bench.extractor).fit(recipe) for train, _ in sides]
    truth = np.array([sample.label for _, test in sides for sample in test])

    def judge(scores: Sequence[Scores]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        pairs = zip(models, scores, strict=True)
        labels = np.concatenate(
            [np.take(m.classes, s.log_probabilities.argmax(1)) for m, s in pairs]
        )
        confidence = np.exp(np.concatenate([s.log_probabilities.max(1) for s in scores]))
        return labels, confidence, np.concatenate([s.novelty > 0 for s in scores])

    def score(stand_in: Callable[[Sample], Sample]) -> list[Scores]:
        pairs = zip(models, sides, strict=True)
        return [m.score([stand_in(s) for s in test], bench.extractor) for m, (_, test) in pairs]

    clean_scores = score(lambda sample: sample)
    clean = judge(clean_scores)[0]

    def row(title: str, scores: Sequence[Scores]) -> dict[str, object]:
        labels, confidence, refused = judge(scores)
        return {
            "Test images": title,
            "Accuracy": percent((labels == truth).mean()),
            "Loss": percent((clean == truth).mean() - (labels == truth).mean()),
            "Same label": percent((labels == clean).mean()),
            "Refused": percent(refused.mean()),
            "Confident and wrong": percent(
                ((labels != truth) & (confidence > CONFIDENT) & ~refused).mean()
            ),
        }

    yield row("As they are", clean_scores)
    tested = list(dict.fromkeys(sample for _, test in sides for sample in test))
    with tempfile.TemporaryDirectory() as scratch:
        for title, change in CHANGES.items():
            suffix = ".jpg" if "JPEG" in title else ".png"
            yield row(title, score(_changed(tested, change, Path(scratch), suffix).__getitem__))
        with patch.dict(os.environ, TEXTURE_APP_FLOAT32="1"):
            models = [_reloaded(model, Path(scratch)) for model in models]
            yield row("As they are, in float32", score(lambda sample: sample))


def _changed(
    samples: Sequence[Sample], change: Change, folder: Path, suffix: str
) -> dict[Sample, Sample]:
    changed = {}
    for sample, image in zip(samples, read_samples(samples), strict=True):
        path = folder / f"{sample.key}{suffix}"
        change(image).save(path, quality=75, compress_level=1)
        changed[sample] = replace(probe(path, sample.name)[0], label=sample.label)
    return changed


def _reloaded(model: TextureModel, folder: Path) -> TextureModel:
    model.save(folder / "model")
    return load_model(folder / "model")
