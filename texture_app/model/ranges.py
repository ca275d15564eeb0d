"""A coarse test for images of quite another kind, such as a blank scan or a photo.

Fisher vectors are normalised so hard that such an image can land among the training images.
A layer's plain mean cannot.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from texture_app.encoding.stage import Stage
from texture_app.features.extraction import Descriptors, Tap
from texture_app.model.parts import Sampled
from texture_app.progress import Progress

MARGIN = 1.3  # times the distance of the furthest training image
STEEPNESS = 10  # brings the result to the scale of `NoveltyDetector`


@dataclass(frozen=True)
class Range(Stage, tag="range"):
    taps: tuple[Tap, ...]
    centre: Tensor
    gain: Tensor  # puts the limit at a distance of one

    def __call__(self, descriptors: Descriptors) -> Tensor:
        """Above zero for an image that lies outside."""
        means = torch.cat([descriptors[tap].mean(1, dtype=torch.float32) for tap in self.taps], 1)
        return STEEPNESS * (((means - self.centre) * self.gain).norm(dim=1) - 1)


@dataclass(frozen=True)
class RangePlan:
    taps: tuple[Tap, ...]

    def fit(self, sampled: Sampled, progress: Progress) -> Range:
        layers = [sampled[tap].means for tap in self.taps]
        variances = [layer.var(0, correction=0) for layer in layers]
        gain = torch.cat([(v + v.mean() + 1e-12).rsqrt() for v in variances])
        means = torch.cat(layers, 1)
        centre = means.mean(0)
        furthest = ((means - centre) * gain).norm(dim=1).max().clamp_min(1e-6)
        # A few images lie closer to their own centre than a new one will.
        allowance = math.sqrt((len(means) + 4) / max(1, len(means) - 1))
        return Range(self.taps, centre, gain / (MARGIN * allowance * furthest))
