"""A source of descriptors: a network together with the preprocessing that feeds it."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import torch
from PIL import Image
from torch import Tensor

from texture_app.encoding.stage import Stage
from texture_app.features.autoencoder import SIDE, WIDTHS, Autoencoder, to_input
from texture_app.features.backbone import Backbone, Size, find_weights, load_backbone
from texture_app.features.hardware import precision
from texture_app.features.pixels import to_pixels
from texture_app.features.weights import weights_digest
from texture_app.progress import Progress
from texture_app.storage import named_digest

Maps = dict[int, list[Tensor]]  # by layer, an (images, rows, columns, channels) for each scale

SMALLEST_SIDE, MOST_PIXELS = 32, 1024**2  # the scales outside these are skipped


@dataclass(frozen=True)
class BackboneSource(Stage, tag="backbone"):
    identity: str  # what a model's parts call it; stored, so it never changes
    backbone: str
    weights: str  # SHA-256
    size: Size | None  # what images are resized to; None to use `scales`
    scales: tuple[float, ...] = ()  # powers of two, of the image as it is

    @classmethod
    def of(
        cls, name: str, size: Size | None, scales: tuple[float, ...], progress: Progress
    ) -> "BackboneSource":
        source = cls("", name, weights_digest(find_weights(name, progress)), size, scales)
        return replace(source, identity=source.cache_key)

    @cached_property
    def cache_key(self) -> str:
        return named_digest(
            backbone=self.backbone, weights=self.weights, size=self.size, scales=self.scales
        )

    @cached_property
    def network(self) -> Backbone:
        return load_backbone(self.backbone, self.weights, self.size)

    def prepare(self, progress: Progress) -> None:
        find_weights(self.backbone, progress)
        _ = self.network

    @property
    def channels(self) -> tuple[int, ...]:
        return self.network.channels

    def maps(self, images: Sequence[Image.Image], layers: Sequence[int]) -> Maps:
        """With scales, the images must be of one size."""
        sizes = [self.size] if self.size else scaled_sizes(images[0].size, self.scales)
        passes = [self.network(to_pixels(images, size), layers) for size in sizes]
        return {layer: [found[layer] for found in passes] for layer in layers}


@dataclass(frozen=True, eq=False)
class EncoderSource(Stage, tag="encoder"):
    """The autoencoder without its decoder."""

    identity: str
    autoencoder: Autoencoder
    channels = WIDTHS
    scales = ()

    @classmethod
    def of(cls, autoencoder: Autoencoder) -> "EncoderSource":
        source = cls("", replace(autoencoder, moments={}, history=(), seen=()))
        return replace(source, identity=source.cache_key)

    @cached_property
    def cache_key(self) -> str:
        weights = self.autoencoder.weights.items()
        return named_digest(
            **{name: hashlib.sha256(w.numpy().tobytes()).hexdigest() for name, w in weights}
        )

    def prepare(self, progress: Progress) -> None:
        _ = self.autoencoder.network

    def maps(self, images: Sequence[Image.Image], layers: Sequence[int]) -> Maps:
        in_bfloat16 = precision(torch.device("cpu")) == torch.bfloat16
        with torch.autocast("cpu", torch.bfloat16, enabled=in_bfloat16):
            grids = self.autoencoder.network.encode(to_input(to_pixels(images, (SIDE, SIDE))))
        return {layer: [grids[layer].permute(0, 2, 3, 1)] for layer in layers}


Source = BackboneSource | EncoderSource


def scaled_sizes(size: Size, scales: Sequence[float]) -> list[Size]:
    """The usable scales of an image; the nearest usable size where there is none."""
    width, height = size
    sizes = [(round(width * 2**scale), round(height * 2**scale)) for scale in scales]
    usable = [s for s in sizes if min(s) >= SMALLEST_SIDE and math.prod(s) <= MOST_PIXELS]
    factor = min(1, math.sqrt(MOST_PIXELS / (width * height)))
    nearest = max(SMALLEST_SIDE, int(width * factor)), max(SMALLEST_SIDE, int(height * factor))
    return usable or [nearest]


def descriptors_of(maps: Sequence[Tensor]) -> Tensor:
    """(images, positions, channels), rounded as the cache stores them so that both agree."""
    return torch.cat([grid.flatten(1, 2) for grid in maps], dim=1).bfloat16()
