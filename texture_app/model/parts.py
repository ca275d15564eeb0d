"""The parts of an image's description. A plan is fitted on sampled descriptors, giving a part."""

from dataclasses import dataclass

import torch
from torch import Tensor

from texture_app.encoding.arrays import seeded, signed_root, unit
from texture_app.encoding.covariance import covariance_vectors
from texture_app.encoding.fisher import fisher_vectors
from texture_app.encoding.gmm import Mixture, fit_mixture
from texture_app.encoding.reduction import REDUCTIONS, Projection, Reduction, fit_pca
from texture_app.encoding.stage import Stage
from texture_app.features.extraction import Descriptors, Tap
from texture_app.progress import Progress

_FREQUENCIES = 512
_LEAST_SHAPE_VARIANCE = 2.0  # where all leaves have one shape, what differs is noise


@dataclass(frozen=True)
class LayerSample:
    """What fitting sees of one layer of the training images."""

    descriptors: Tensor  # (n, channels), in random order
    means: Tensor  # (images, channels)
    positions: float  # in an image, on average


Sampled = dict[Tap, LayerSample]


@dataclass(frozen=True)
class FisherPart(Stage, tag="fisher"):
    taps: tuple[Tap, ...]
    reductions: tuple[Reduction | None, ...]
    mixture: Mixture
    weight_terms: bool

    def __call__(self, descriptors: Descriptors) -> Tensor:
        pooled = _reduced([descriptors[tap] for tap in self.taps], self.reductions)
        return unit(signed_root(fisher_vectors(pooled, self.mixture, self.weight_terms)))


@dataclass(frozen=True)
class FisherPlan:
    """The taps' descriptors, brought to one width, are pooled as one set."""

    taps: tuple[Tap, ...]
    reductions: tuple[str | None, ...]
    width: int
    gaussians: int
    weight_terms: bool
    seed: int
    share = None

    def fit(self, sampled: Sampled, progress: Progress) -> FisherPart:
        layers = [sampled[tap] for tap in self.taps]
        reductions = tuple(
            REDUCTIONS[name](layer.descriptors, self.width) if name else None
            for name, layer in zip(self.reductions, layers, strict=True)
        )
        positions = sum(layer.positions for layer in layers)
        total = max(len(layer.descriptors) for layer in layers)
        shares = [x.descriptors[: round(total * x.positions / positions) or 1] for x in layers]
        sample = _reduced([share.float() for share in shares], reductions)
        mixture = fit_mixture(sample, self.gaussians, self.seed, progress.check)
        return FisherPart(self.taps, reductions, mixture, self.weight_terms)


@dataclass(frozen=True)
class CovariancePart(Stage, tag="covariance"):
    taps: tuple[Tap]
    projection: Projection

    def __call__(self, descriptors: Descriptors) -> Tensor:
        return unit(covariance_vectors(self.projection(descriptors[self.taps[0]])))


@dataclass(frozen=True)
class CovariancePlan:
    taps: tuple[Tap]
    width: int
    share: float | None = None  # its variance before weighing, to that of all the parts

    def fit(self, sampled: Sampled, progress: Progress) -> CovariancePart:
        descriptors = sampled[self.taps[0]].descriptors
        return CovariancePart(self.taps, fit_pca(descriptors, self.width, whitening=0.25))


@dataclass(frozen=True)
class MeanPart(Stage, tag="mean"):
    taps: tuple[Tap]
    centre: Tensor | None = None  # with `spread` it standardises; without, a signed root is taken
    spread: Tensor | None = None
    root: bool = True  # the NFT paper takes none of its FC vector

    def __call__(self, descriptors: Descriptors) -> Tensor:
        means = descriptors[self.taps[0]].mean(1, dtype=torch.float32)
        if self.centre is None or self.spread is None:
            return unit(signed_root(means) if self.root else means)
        return unit((means - self.centre) / self.spread)


@dataclass(frozen=True)
class MeanPlan:
    taps: tuple[Tap]
    standardise: bool
    root: bool = True
    share = None

    def fit(self, sampled: Sampled, progress: Progress) -> MeanPart:
        if not self.standardise:
            return MeanPart(self.taps, root=self.root)
        spread, centre = torch.std_mean(sampled[self.taps[0]].means, 0, correction=0)
        return MeanPart(self.taps, centre, spread.clamp_min(0.1 * spread.mean() + 1e-8))


@dataclass(frozen=True)
class ShapePart(Stage, tag="shape"):
    """Random Fourier features, whose inner products are a Gaussian kernel on silhouettes."""

    taps: tuple[Tap]
    frequencies: Tensor

    def __call__(self, descriptors: Descriptors) -> Tensor:
        phases = descriptors[self.taps[0]][:, 0].float() @ self.frequencies
        return unit(torch.cat([phases.cos(), phases.sin()], dim=1))


@dataclass(frozen=True)
class ShapePlan:
    taps: tuple[Tap]
    seed: int
    # Held-out images of one camera cannot show how well an outline withstands another.
    share: float = 0.4

    def fit(self, sampled: Sampled, progress: Progress) -> ShapePart:
        shapes = sampled[self.taps[0]].means
        variance = shapes.var(0, correction=0).sum().clamp_min(_LEAST_SHAPE_VARIANCE)
        normal = torch.randn(shapes.shape[1], _FREQUENCIES, generator=seeded(self.seed))
        return ShapePart(self.taps, normal * (2 / variance).sqrt())


Plan = FisherPlan | CovariancePlan | MeanPlan | ShapePlan
Part = FisherPart | CovariancePart | MeanPart | ShapePart


def _reduced(layers: list[Tensor], reductions: tuple[Reduction | None, ...]) -> Tensor:
    pairs = zip(layers, reductions, strict=True)
    return torch.cat([reduce(layer) if reduce else layer for layer, reduce in pairs], dim=-2)
