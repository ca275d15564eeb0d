"""Streaming images through their sources, a batch at a time, by way of the cache."""

import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from itertools import groupby, product
from typing import TypeVar

from PIL import Image
from torch import Tensor

from texture_app.data.images import read_samples
from texture_app.encoding.parallel import parallel_map
from texture_app.features.augmentation import View
from texture_app.features.cache import FeatureCache, Layers
from texture_app.features.sources import BackboneSource, Source, descriptors_of
from texture_app.measured import note_pace
from texture_app.progress import Progress

R = TypeVar("R")
Tap = tuple[str, int]  # a source's identity, and one of its layers
Descriptors = dict[Tap, Tensor]  # each (images, positions, channels)
Needs = Mapping[Source, Sequence[int]]

BATCH = 8
WAITING_PIXELS = 10_000_000  # in each thread
LARGE_PAGE = 30_000_000  # pixels; such pages are decoded one at a time, to bound memory
_large_page = threading.Lock()


class Extractor:
    """Without a cache it leaves nothing on disk, as suits images that are only classified."""

    def __init__(self, cache: FeatureCache | None = None) -> None:
        self.cache = cache
        self.expected: dict[str, set[int]] = defaultdict(set)
        self.computed = 0  # images that were not in the cache

    def expect(self, needs: Needs) -> None:
        """Have each forward pass keep these layers too, so that no later one is needed."""
        for source, layers in needs.items():
            self.expected[source.identity].update(layers)

    def map(
        self,
        function: Callable[[Descriptors], R],
        views: Sequence[View],
        needs: Needs,
        progress: Progress,
        stage: str,
    ) -> Iterator[R]:
        """`function` of each batch of the views, in order."""
        self.expect(needs)
        by_size = any(source.scales for source in needs)
        batches = _batches(views, BATCH, by_size)
        started, before = time.perf_counter(), self.computed
        yield from parallel_map(
            lambda batch: function(self._descriptors(batch, needs, progress)),
            batches,
            progress,
            stage,
        )
        if self.cache and (images := self.computed - before) > len(views) / 2:
            usual = (s for s in needs if isinstance(s, BackboneSource) and not s.exact)
            note_pace({(s.backbone, s.size) for s in usual}, images, time.perf_counter() - started)

    def _descriptors(self, views: Sequence[View], needs: Needs, progress: Progress) -> Descriptors:
        batch: Descriptors = {}

        def place(source: Source, at: int, found: Layers) -> None:
            for layer in needs[source]:
                if (tap := (source.identity, layer)) not in batch:
                    batch[tap] = found[layer].new_empty(len(views), *found[layer].shape)
                batch[tap][at] = found[layer]

        lacking: dict[int, list[Source]] = defaultdict(list)
        for source, (at, view) in product(needs, enumerate(views)):
            found = self._cached(source, view)
            if found.keys() >= set(needs[source]):
                place(source, at, found)
            else:
                lacking[at].append(source)
            del found  # it holds its file open
        order = sorted(lacking)
        self.computed += len(order)
        large = any(math.prod(views[at].sample.size) > LARGE_PAGE for at in order)
        # Decoded pictures wait for the network together, and photos are large.
        pixels = max((math.prod(views[at].sample.extent) for at in order), default=1)
        step = min(max(WAITING_PIXELS // pixels, 1), BATCH)
        with _large_page if large else nullcontext():
            images = read_samples(views[at].sample for at in order)
            for start in range(0, len(order), step):
                pictures = {at: views[at].render(next(images)) for at in order[start:][:step]}
                for source in needs:
                    progress.check()
                    rows = [at for at in pictures if source in lacking[at]]
                    computed = self._compute(source, [pictures[at] for at in rows])
                    for at, found in zip(rows, computed, strict=True):
                        place(source, at, found)
                        self._keep(source, views[at], found)
                del pictures
        return batch

    def _cached(self, source: Source, view: View) -> Layers:
        return self.cache.get(_shelf(source), view.key) if self.cache else {}

    def _keep(self, source: Source, view: View, found: Layers) -> None:
        if self.cache:
            earlier = {layer: x.clone() for layer, x in self._cached(source, view).items()}
            self.cache.put(_shelf(source), view.key, earlier | found)

    def _compute(self, source: Source, images: Sequence[Image.Image]) -> list[Layers]:
        if not images:
            return []
        maps = source.maps(images, sorted(self.expected[source.identity]))
        flat = {layer: descriptors_of(grids) for layer, grids in maps.items()}
        return [{layer: flat[layer][at] for layer in flat} for at in range(len(images))]


def _shelf(source: Source) -> str:
    return f"{source.cache_key}-{source.number_format}"


def _batches(views: Sequence[View], size: int, by_size: bool) -> list[list[View]]:
    """Runs of views. A page's windows stay together, so that it is decoded once."""
    batches: list[list[View]] = []
    previous = None
    for (_, shape), page in groupby(views, lambda v: (v.sample.image_id, by_size and _shape(v))):
        if not batches or len(batches[-1]) >= size or shape != previous:
            batches.append([])
        batches[-1] += page
        previous = shape
    return batches


def _shape(view: View) -> object:
    return view.key if view.copy else view.sample.extent  # a copy may be turned on its side
