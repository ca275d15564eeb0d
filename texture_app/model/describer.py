"""From images to vectors: the stages that are fitted without labels."""

import math
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from texture_app.encoding.arrays import seeded, signed_root
from texture_app.encoding.parallel import parallel_map
from texture_app.encoding.stage import Stage
from texture_app.features.augmentation import View
from texture_app.features.extraction import Descriptors, Extractor, Needs, Tap
from texture_app.features.hardware import precision
from texture_app.features.sources import Source
from texture_app.model.parts import LayerSample, Part, Plan, Sampled
from texture_app.model.planning import needs_of
from texture_app.model.ranges import Range, RangePlan
from texture_app.progress import Progress
from texture_app.recipes import Recipe
from texture_app.storage import cache_folder

SAMPLED_IMAGES, SAMPLED_DESCRIPTORS = 400, 24_000
VECTOR_BYTES_IN_MEMORY = 2_000_000_000
READING = "Reading the images' texture"

Fitted = dict[Plan | RangePlan, Any]  # what each plan gave


@dataclass(frozen=True, eq=False)
class Describer(Stage, tag="describer"):
    sources: tuple[Source, ...]
    parts: tuple[Part, ...]
    range: Range
    second_root: bool  # equation 18, which makes a linear SVM a Bhattacharyya one
    lengths: tuple[int, ...] = ()  # of the parts
    centre: Tensor | None = None  # with `gain` it gives the parts equal variance
    gain: Tensor | None = None

    @property
    def needs(self) -> Needs:
        return needs_of(self.sources, self.parts)

    def __call__(self, descriptors: Descriptors) -> Tensor:
        """(images, dimensions) in float16, which halves the memory that training needs."""
        return self.balance(torch.cat(self.encode(descriptors), dim=1))

    def encode(self, descriptors: Descriptors) -> list[Tensor]:
        dtype = precision(torch.device("cpu"))
        descriptors = {tap: layer.to(dtype) for tap, layer in descriptors.items()}
        vectors = [part(descriptors) for part in self.parts]
        return [(signed_root(v) if self.second_root else v).half() for v in vectors]

    def balance(self, vectors: Tensor) -> Tensor:
        if self.centre is None or self.gain is None:
            return vectors
        return ((vectors - self.centre) * self.gain).half()

    def weighted(self, weights: Tensor, vectors: Tensor) -> "Describer":
        """With the parts' variances times `weights`. Its `vectors` are changed to match."""
        gain = weights.sqrt().repeat_interleave(torch.tensor(self.lengths))
        for rows in vectors.split(16):
            rows.mul_(gain)
        return replace(self, gain=gain if self.gain is None else self.gain * gain)


def fit_describer(
    recipe: Recipe,
    sources: Sequence[Source],
    plans: Sequence[Plan],
    views: Sequence[View],
    extractor: Extractor,
    fitted: Fitted,
    progress: Progress,
) -> tuple[Describer, Tensor]:
    """The describer and the views' vectors. `fitted` holds, and gains, parts of these images."""
    extractor.expect(needs_of(sources, plans))
    originals = [view for view in views if not view.copy]
    sampling = 0.85 * min(SAMPLED_IMAGES, len(originals)) / len(views)
    range_plan = RangePlan(tuple(sorted({tap for plan in plans for tap in plan.taps})))
    wanted: list[Plan | RangePlan] = [*plans, range_plan]
    if new := [plan for plan in wanted if plan not in fitted]:
        needs = needs_of(sources, new)
        sampled = _sample(originals, needs, extractor, recipe.seed, progress.part(0, sampling))
        fitting = progress.part(sampling, sampling + 0.05)
        parts = parallel_map(
            lambda p: p.fit(sampled, fitting), new, fitting, "Learning a vocabulary"
        )
        fitted.update(zip(new, parts, strict=True))
        sampled.clear()

    second_root = recipe.normalisation == "bhattacharyya"
    own = tuple(fitted[plan] for plan in plans)
    describer = Describer(tuple(sources), own, fitted[range_plan], second_root)
    rest = progress.part(sampling + 0.05, 1)
    batches = extractor.map(describer.encode, views, describer.needs, rest, READING)
    vectors, lengths = _collect(batches, len(views))
    describer = replace(describer, lengths=lengths)
    if recipe.normalisation == "balanced":
        describer = _balanced(describer, vectors, [plan.share for plan in plans])
        for rows in vectors.split(16):
            rows.copy_(describer.balance(rows))
    return describer, vectors


def _sample(
    views: Sequence[View], needs: Needs, extractor: Extractor, seed: int, progress: Progress
) -> Sampled:
    """A bounded sample, chosen by content so that neither names nor order change it."""
    chosen = sorted(views, key=lambda view: view.seed)[:SAMPLED_IMAGES]
    each = math.ceil(SAMPLED_DESCRIPTORS / len(chosen))
    chosen.sort(key=lambda view: view.key)
    generator = seeded(seed)
    rows: dict[Tap, list[tuple[Tensor, Tensor, int]]] = {}
    for batch in extractor.map(lambda found: found, chosen, needs, progress, READING):
        for tap, layer in batch.items():
            images, positions, _ = layer.shape
            chance = torch.rand(images, positions, generator=generator)
            picks = chance.topk(min(each, positions))[1]
            picks += positions * torch.arange(images)[:, None]
            picked = layer.flatten(0, 1).index_select(0, picks.ravel())
            means = layer.mean(1, dtype=torch.float32)
            rows.setdefault(tap, []).append((picked, means, images * positions))
    sampled = {}
    for tap in list(rows):
        picked_rows, mean_rows, counts = zip(*rows.pop(tap), strict=True)
        descriptors = torch.cat(picked_rows)
        descriptors = descriptors[torch.randperm(len(descriptors), generator=generator)]
        sampled[tap] = LayerSample(descriptors, torch.cat(mean_rows), sum(counts) / len(chosen))
    return sampled


def _collect(batches: Iterator[list[Tensor]], count: int) -> tuple[Tensor, tuple[int, ...]]:
    done = 0
    for parts in batches:
        if not done:
            lengths = tuple(part.shape[1] for part in parts)
            vectors = _allocate(count, sum(lengths))
        torch.cat(parts, dim=1, out=vectors[done : done + len(parts[0])])
        done += len(parts[0])
    return vectors, lengths


def _allocate(rows: int, columns: int) -> Tensor:
    size = 2 * rows * columns
    with suppress(OSError):
        # A mapped file that fills its disk kills the process; the feature cache takes half.
        if VECTOR_BYTES_IN_MEMORY < size < shutil.disk_usage(cache_folder()).free / 2:
            with tempfile.TemporaryFile(dir=cache_folder()) as file:
                return torch.from_numpy(np.memmap(file, np.float16, "w+", shape=(rows, columns)))
    return torch.empty(rows, columns, dtype=torch.float16)


def _balanced(describer: Describer, vectors: Tensor, given: Sequence[float | None]) -> Describer:
    """With a variance of one in all, of which each part has an even share unless one is given."""
    chunks = vectors.split(16)
    centre = sum((rows.float().sum(0) for rows in chunks), torch.zeros(())) / len(vectors)
    squares = sum(((rows - centre).square().sum(0) for rows in chunks), torch.zeros(()))
    variances = torch.stack([part.sum() for part in squares.split(list(describer.lengths))])
    shares = torch.tensor([share or 1 / len(given) for share in given])
    gains = (shares / shares.sum() / (variances / len(vectors)).clamp_min(1e-7)).sqrt()
    return replace(
        describer, centre=centre, gain=gains.repeat_interleave(torch.tensor(describer.lengths))
    )
