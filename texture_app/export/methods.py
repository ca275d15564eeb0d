"""A methods paragraph for a paper, written from what an evaluation really did."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from texture_app.data.naming import counted, percent
from texture_app.data.samples import are_cut_out
from texture_app.evaluation.provenance import Network, Pretraining
from texture_app.export.references import cite, cite_network
from texture_app.export.repeating import as_applied, looks_again, read_as_small
from texture_app.model.prediction import UNCALIBRATED
from texture_app.recipes import DETAIL_NETWORK, Recipe

if TYPE_CHECKING:
    from texture_app.evaluation.results import Evaluation

_AUTOENCODERS = {
    "mean": "the mean of a U-Net autoencoder's bottleneck",
    "fisher": "a Fisher vector ({gaussians} Gaussians) of a U-Net autoencoder's bottleneck",
    "layers": "Fisher vectors ({gaussians} Gaussians) of a U-Net autoencoder's encoder layers",
}
_TRANSFORMS = {
    "nft": "a neural feature transformation, NFT, with blocks of {block} and {hidden} hidden units "
    + cite("nft"),
    "pca": "principal component analysis",
    "lda": "linear discriminant analysis",
    "autoencoder": "an autoencoder of the vectors",
    "block-autoencoder": "autoencoders of blocks of {block} numbers",
}
_CLASSIFIERS = {
    "least-squares": "a one-vs-rest least-squares SVM with a ridge of {ridge:g} "
    + cite("least-squares"),
    "svm": "a one-vs-rest linear SVM with balanced classes and C = {c:g} " + cite("libsvm"),
    "svm-pairs": "a one-vs-one linear SVM with C = {c:g} " + cite("libsvm"),
    "network": "a network with hidden layers of 128 and 64 units",
}


def methods_paragraph(evaluation: "Evaluation", version: str) -> str:
    steps = (_images, _cutting, _reading, _describing, _learning, _testing)
    first = (
        f"We used Texture App {version} (recipe {evaluation.recipe.name}, seed "
        f"{evaluation.recipe.seed}), which builds on deep filter banks and discriminative feature "
        f"transformation for texture {cite('filter-banks', 'nft')}."
    )
    return " ".join([first, *(sentence for step in steps for sentence in step(evaluation))])


def tally_remarks(evaluation: "Evaluation") -> list[str]:
    """Why a reader who adds up the confusion matrix would not get the figures beside it."""
    remarks, rounds = [], len(evaluation.round_accuracies)
    tested, images = len(set(evaluation.positions.tolist())), len(evaluation.samples)
    if tested < images:
        remarks.append(
            f"With {counted(rounds, 'round')}, {tested:,} of the {images:,} images were tested."
        )
    right, answers = int(evaluation.correct.sum()), len(evaluation.correct)
    if (pooled := percent(right / answers, 1)) != percent(evaluation.accuracy.value, 1):
        remarks.append(
            f"The accuracy is the mean of {rounds} rounds of unequal size; added up, as in the "
            f"matrix, {right:,} of {answers:,} answers were right ({pooled})."
        )
    return remarks


def _images(evaluation: "Evaluation") -> Iterator[str]:
    samples = evaluation.samples
    pages = len({(sample.name, sample.page) for sample in samples})
    images = counted(pages, "synthetic " * evaluation.synthetic + "image")
    specimens = counted(len({sample.specimen for sample in samples}), "specimen")
    classes = counted(len({sample.label for sample in samples}), "class")
    yield f"We classified {images} of {specimens} in {classes}."
    if model := evaluation.provenance.model:
        yield f"They were named by {model}, which was made as follows."


def _cutting(evaluation: "Evaluation") -> Iterator[str]:
    samples = evaluation.samples
    cutouts = [sample for sample in samples if sample.outline]
    windows = [sample for sample in samples if sample.leaf and not sample.outline]
    finder = (
        f"Leaves were found by a linear layer on DINOv2-S's patch tokens {cite('dinov2')}, fitted "
        "on drawn pictures, and outlined by a logistic regression on each image's own colours."
    )
    if cutouts:
        beside = any(sample.blade_windows for sample in cutouts)
        yield finder
        yield (
            f"Each of the {len(cutouts):,} was cut out without its petiole, turned upright on "
            "white and brought to one brightness"
            + ", with up to five windows from inside its blade beside it" * beside
            + "."
        )
    elif windows and evaluation.provenance.model:
        yield "Each leaf was named from the windows that were cut inside its blade, together."
    elif windows:
        yield from [finder] * any(sample.bounds for sample in windows)  # format 1 found by colour
        yield f"From inside them, {len(windows):,} windows of {windows[0].extent[0]} px were cut."
    whole = len(samples) - len(cutouts) - len(windows)
    if whole == len(samples):
        yield "Each image was read whole, with no leaf cut out."
    elif whole:
        yield f"The other {counted(whole, 'image')} had no plain ground or were small: read whole."


def _reading(evaluation: "Evaluation") -> Iterator[str]:
    recipe, known = evaluation.recipe, evaluation.provenance.fitting.networks
    detail = DETAIL_NETWORK if read_as_small(evaluation) else None
    for name in filter(None, (recipe.backbone, recipe.second_backbone, detail)):
        own = [network for network in known if network.name == name]
        sizes = [f"resized to {n.size[0]} × {n.size[1]} pixels" for n in own if n.size]
        how = sizes[0] if sizes else f"resized to {recipe.width} pixels"
        if recipe.shape == "scales" and name == recipe.backbone:
            how = _scales(evaluation) + f" (for the pooled output, {how})" * recipe.global_vector
        yield (
            f"Each picture was {how} and read by the pretrained network {name} "
            f"{cite_network(name)}, whose weights stayed fixed{_number_format(own)}."
        )


def _scales(evaluation: "Evaluation") -> str:
    from texture_app.features.sources import MOST_PIXELS, SMALLEST_SIDE

    def fits(extent: tuple[int, int], scale: float) -> bool:
        size = [round(side * 2**scale) for side in extent]
        return min(size) >= SMALLEST_SIDE and math.prod(size) <= MOST_PIXELS

    recipe = evaluation.recipe
    count = int(2 * (recipe.largest_scale - recipe.smallest_scale)) + 1
    asked = [recipe.smallest_scale + step / 2 for step in range(count)]
    extents = {sample.extent for sample in evaluation.samples}
    used = {tuple(scale for scale in asked if fits(extent, scale)) for extent in extents}
    limits = f"at least {SMALLEST_SIDE} pixels a side and at most {math.isqrt(MOST_PIXELS)}² in all"
    if not (scales := sorted({scale for own in used for scale in own})):
        return f"brought to the nearest size of {limits}"
    words = f"rescaled by 2^s, for s = {', '.join(f'{scale:g}' for scale in scales)}"
    return words + f" as far as that left it {limits}" * (len(used) > 1)


def _number_format(networks: Sequence[Network]) -> str:
    words = {
        "8-bit integers in its linear layers" if _in_int8(network) else network.number_format
        for network in networks
    }
    return f" and which computed in {' and '.join(sorted(words))}" * bool(words)


def _in_int8(network: Network) -> bool:
    return network.number_format.startswith("int8")


def _describing(evaluation: "Evaluation") -> Iterator[str]:
    recipe = as_applied(evaluation)
    yield f"It was described by {'; '.join(_parts(recipe))}."
    if read_as_small(evaluation):
        yield f"The covariance and mean of the first stage of {DETAIL_NETWORK} added fine detail."
    if are_cut_out(evaluation.samples):
        yield "The leaf's 16 × 16 silhouette, under a Gaussian kernel, was one more part."
    if recipe.autoencoder != "none":
        yield _pretraining(recipe, evaluation.provenance.pretraining)
    if recipe.normalisation == "balanced":
        yield "The parts were joined with weights learnt from the training images."
    else:
        bare = recipe.backbone and recipe.global_vector and not recipe.global_root
        yield (
            "Each part"
            + " but the pooled output" * bool(bare)
            + " had its signed square root taken, and all were L2-normalised"
            + ", rooted again (the Bhattacharyya kernel)" * (recipe.normalisation != "l2")
            + " and joined."
        )
    if transform := _TRANSFORMS.get(recipe.transform):
        yield f"The vectors then passed through {transform.format(**recipe.model_dump())}."


def _pretraining(recipe: Recipe, given: Pretraining | None) -> str:
    start = f"The autoencoder {cite('u-net', 'filter-banks')}"
    if given and given.images is None:
        return f"{start} had been pretrained beforehand, in a way that this run did not record."
    if not recipe.steps:
        return f"{start} was left untrained."
    how = (
        f"without labels for {counted(recipe.steps, 'step')}, "
        f"{'with' if recipe.skips else 'without'} skip connections and "
        + (f"with noise of deviation {recipe.noise:g}" if recipe.noise else "without noise")
    )
    if not given:
        return f"{start} was pretrained on the training images alone, {how}."
    images, source = counted(given.images or 0, "image"), f" ({given.source})" * bool(given.source)
    where = f"{images}, {given.own_images:,} of them in this collection"
    return f"{start} had been pretrained on {where}, {how}{source}."


def _learning(evaluation: "Evaluation") -> Iterator[str]:
    recipe, fitting = evaluation.recipe, evaluation.provenance.fitting
    calibrated = UNCALIBRATED not in evaluation.notes  # some training specimens were held out
    yield f"The classifier was {_CLASSIFIERS[recipe.classifier].format(**recipe.model_dump())}."
    if recipe.copies:
        copies = _span(fitting.copies) if fitting.copies else f"up to {recipe.copies:,}"
        weighed = ", each kind under a ridge that held-out training specimens set"
        weighed *= recipe.classifier == "least-squares" and bool(fitting.copies) and calibrated
        yield f"The training images were joined by {copies} randomly altered copies{weighed}."
    if any(fitting.unlabelled):
        yield (
            f"A linear autoencoder that rebuilds an image's description from its neighbours' was "
            f"fitted to them and to {_span(fitting.unlabelled)} unlabelled images, and its code "
            "joined the description."
        )
    if calibrated:
        yield (
            f"Confidence was scaled by one temperature {cite('temperature')}, fitted on held-out "
            "training specimens."
        )
    yield _refusing(calibrated)
    if looks_again(evaluation):
        yield (
            "An image that was refused, or nearly refused with its two best scores close, was also "
            "scored transposed and at two other sizes, and one that stated another resolution at "
            "that of training"
            + ", unless it was a cut-out" * any(s.outline for s in evaluation.samples)
            + "."
        )
    if any(map(_in_int8, fitting.networks)):
        yield "Answers close to a tie or to a refusal were computed again in float32."


def _refusing(calibrated: bool) -> str:
    from texture_app.model.novelty import REFUSED_SHARE

    limit = f", at a limit that refused {percent(REFUSED_SHARE)} of held-out training images"
    return (
        "Images unlike the training images were refused as unknown, by a Gaussian process on their "
        f"descriptions{limit * calibrated}, or if their mean activations lay far outside."
    )


def _testing(evaluation: "Evaluation") -> Iterator[str]:
    rounds, tested_before = len(evaluation.round_accuracies), evaluation.provenance.model
    if not tested_before:
        yield f"Testing: {evaluation.protocol}, {counted(rounds, 'round')}. {evaluation.how}"
        yield (
            "Apart from the networks that were trained beforehand, everything was fitted anew in "
            "each round, on no test image."
        )
    mean = "over all answers" if evaluation.held_out or rounds == 1 else "the mean over the rounds"
    yield (
        f"Accuracy by image, {mean}, was {evaluation.accuracy}; with a specimen's images combined "
        f"it was {evaluation.specimen_accuracy}."
    )
    yield (
        f"It counts the nearest class of the {percent(evaluation.refused, 1)} of answers that were "
        f"refused as unknown; {percent(evaluation.wrong_and_not_refused, 1)} were wrong and not "
        "refused."
    )
    yield from tally_remarks(evaluation)
    yield (
        f"Intervals are score intervals {cite('wilson')}, at a sample size reduced for the "
        "likeness of a specimen's images."
    )
    yield from evaluation.notes


def _span(counts: Sequence[int]) -> str:
    return " to ".join(dict.fromkeys(f"{count:,}" for count in (min(counts), max(counts))))


def _parts(recipe: Recipe) -> list[str]:
    def at(depths: Sequence[float]) -> str:
        shares = " and ".join(", ".join(f"{depth:.0%}" for depth in depths).rsplit(", ", 1))
        return f"at {shares} of the network's depth"

    mixture = f"of {recipe.gaussians} Gaussians {cite('fisher')}"
    fine = f" of stride {recipe.stride} or less" * bool(recipe.stride)
    of_backbone = [
        recipe.layers
        and f"a Fisher vector {mixture} on the last {counted(recipe.layers, 'layer')}{fine}",
        recipe.fisher_depths and f"Fisher vectors {mixture} {at(recipe.fisher_depths)}",
        recipe.covariance_depths
        and f"square roots of the covariances of {recipe.covariance_channels} principal components "
        f"{cite('covariance')} {at(recipe.covariance_depths)}",
        recipe.mean_depths and f"mean activations {at(recipe.mean_depths)}",
        recipe.global_vector and "the network's pooled output",
    ]
    others = [
        recipe.second_backbone
        and f"covariances and means of {recipe.second_backbone} {at(recipe.second_depths)}",
        _AUTOENCODERS.get(recipe.autoencoder, "").format(gaussians=recipe.gaussians),
    ]
    return [str(part) for part in (*(of_backbone if recipe.backbone else ()), *others) if part]
