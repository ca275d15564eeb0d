"""From a recipe to the sources and parts that it calls for."""

from collections.abc import Iterable, Sequence

from texture_app.data.cutouts import PANEL, SIDE_WITH_WINDOWS
from texture_app.data.samples import Sample, are_cut_out
from texture_app.errors import UserError
from texture_app.features.autoencoder import Autoencoder
from texture_app.features.extraction import Needs
from texture_app.features.network import GLOBAL, Size
from texture_app.features.silhouette import SilhouetteSource
from texture_app.features.sources import BackboneSource, EncoderSource, Source
from texture_app.model.parts import CovariancePlan, FisherPlan, MeanPlan, Part, Plan, ShapePlan
from texture_app.model.ranges import RangePlan
from texture_app.progress import Progress
from texture_app.recipes import DETAIL_NETWORK, DETAIL_SIZE, Recipe

MOST_OBLONG = 3
DETAIL_LAYER = 1  # ResNet's first stage, which has a descriptor for every fourth pixel
DETAIL_SHARE = 0.6
_PATCH = 14  # pixels, of DINOv2


def plan(
    recipe: Recipe, samples: Sequence[Sample], autoencoder: Autoencoder | None, progress: Progress
) -> tuple[list[Source], list[Plan]]:
    sources: list[Source] = []
    plans: list[Plan] = []
    standardise = recipe.normalisation == "balanced"
    small = recipe.reads_as_small([sample.extent for sample in samples])
    recipe = recipe.for_small_images() if small else recipe
    recipe = recipe.for_cutouts() if are_cut_out(samples) else recipe
    size = _input_size(recipe, samples)
    if recipe.backbone:
        scales = _scales(recipe)
        local = BackboneSource.of(recipe.backbone, None if scales else size, scales, progress)
        whole = BackboneSource.of(recipe.backbone, size, (), progress) if scales else local
        sources += [local, whole]
        if recipe.layers:
            plans.append(_joint_fisher(recipe, local))
        plans += [_own_fisher(recipe, local, layer) for layer in _at(recipe.fisher_depths, local)]
        plans += _covariances(recipe, local, recipe.covariance_depths)
        means = [(local.identity, layer) for layer in _at(recipe.mean_depths, local)]
        plans += [MeanPlan((tap,), standardise) for tap in means]
        if recipe.global_vector:
            plans.append(MeanPlan(((whole.identity, GLOBAL),), standardise, recipe.global_root))
    if small:
        sources.append(BackboneSource.of(DETAIL_NETWORK, DETAIL_SIZE, (), progress))
        detail = (sources[-1].identity, DETAIL_LAYER)
        plans.append(CovariancePlan((detail,), recipe.covariance_channels, DETAIL_SHARE))
        plans.append(MeanPlan((detail,), standardise))
    if recipe.second_backbone:
        sources.append(BackboneSource.of(recipe.second_backbone, size, (), progress))
        plans += _covariances(recipe, sources[-1], recipe.second_depths)
        taps = [(sources[-1].identity, at) for at in _at(recipe.second_depths, sources[-1])]
        plans += [MeanPlan((tap,), standardise) for tap in taps]
    if autoencoder:
        encoder = EncoderSource.of(autoencoder)
        sources.append(encoder)
        bottleneck = len(encoder.channels) - 1
        by_setting: dict[str, list[Plan]] = {
            "mean": [MeanPlan(((encoder.identity, bottleneck),), standardise)],
            "fisher": [_own_fisher(recipe, encoder, bottleneck)],
            "layers": [_own_fisher(recipe, encoder, at) for at in range(1, bottleneck + 1)],
        }
        plans += by_setting[recipe.autoencoder]
    if not plans:
        raise UserError(
            "These settings leave nothing to describe an image with. Give a backbone and some "
            "layers or global_vector, or an autoencoder."
        )
    if are_cut_out(samples):
        has_windows = any(sample.blade_windows for sample in samples)
        sources.append(SilhouetteSource(PANEL / SIDE_WITH_WINDOWS if has_windows else 1.0))
        plans.append(ShapePlan(((sources[-1].identity, 0),), recipe.seed))
    return list(needs_of(sources, plans)), plans


def needs_of(sources: Iterable[Source], parts: Iterable[Plan | Part | RangePlan]) -> Needs:
    """The layers that the parts read of each source."""
    taps = sorted({tap for part in parts for tap in part.taps})
    needs = {s: [layer for identity, layer in taps if identity == s.identity] for s in sources}
    return {source: layers for source, layers in needs.items() if layers}


def _input_size(recipe: Recipe, samples: Sequence[Sample]) -> Size:
    """Proportions are kept only where all training images share them."""
    if any(sample.blade_windows for sample in samples):  # the leaf's own panel keeps the width
        side = _PATCH * round(recipe.width * SIDE_WITH_WINDOWS / PANEL / _PATCH)
        return side, side
    sizes = {sample.extent for sample in samples}
    if recipe.shape != "proportional" or len(sizes) > 1:
        return recipe.width, recipe.width
    (size,) = sizes
    width, height = (round(recipe.width * min(side / min(size), MOST_OBLONG)) for side in size)
    return width, height


def _scales(recipe: Recipe) -> tuple[float, ...]:
    if recipe.shape != "scales":
        return ()
    if recipe.smallest_scale > recipe.largest_scale:
        raise UserError("smallest_scale is above largest_scale. Swap them.")
    count = int(2 * (recipe.largest_scale - recipe.smallest_scale)) + 1
    return tuple(recipe.smallest_scale + step / 2 for step in range(count))


def _at(depths: Sequence[float], source: Source) -> list[int]:
    return sorted({max(0, round(depth * len(source.channels)) - 1) for depth in depths})


def _joint_fisher(recipe: Recipe, source: BackboneSource) -> FisherPlan:
    count = sum(stride <= (recipe.stride or stride) for stride in source.network.strides)
    if recipe.layers > count:
        fine = f" of stride {recipe.stride} or less" if recipe.stride else ""
        raise UserError(f"{source.backbone} has {count} layers{fine}. Set layers to no more.")
    layers = range(count - recipe.layers, count)
    width = min(source.channels[layer] for layer in layers)
    return FisherPlan(
        tuple((source.identity, layer) for layer in layers),
        tuple(recipe.reduction if source.channels[layer] > width else None for layer in layers),
        width,
        recipe.gaussians,
        recipe.weight_terms,
        recipe.seed,
    )


def _own_fisher(recipe: Recipe, source: Source, layer: int) -> FisherPlan:
    width = min(recipe.fisher_channels, source.channels[layer])
    taps = ((source.identity, layer),)
    return FisherPlan(
        taps, (recipe.reduction,), width, recipe.gaussians, recipe.weight_terms, recipe.seed
    )


def _covariances(recipe: Recipe, source: Source, depths: Sequence[float]) -> list[Plan]:
    return [
        CovariancePlan(((source.identity, at),), recipe.covariance_channels)
        for at in _at(depths, source)
    ]
