"""A methods paragraph for a paper, written from the recipe and the evaluation."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from texture_app.data.naming import counted, percent
from texture_app.recipes import Recipe

if TYPE_CHECKING:
    from texture_app.evaluation.results import Evaluation

_SHAPES = {
    "square": "resized to {width} × {width} pixels",
    "proportional": "resized to {width} pixels on the shorter side (square if sizes differ)",
    "scales": "rescaled by 2^s, for s from {smallest_scale:g} to {largest_scale:g} in steps of 0.5",
}
_AUTOENCODERS = {
    "mean": "the mean of a U-Net autoencoder's bottleneck",
    "fisher": "a Fisher vector ({gaussians} Gaussians) of a U-Net autoencoder's bottleneck",
    "layers": "Fisher vectors ({gaussians} Gaussians) of a U-Net autoencoder's encoder layers",
}
_NORMALISATIONS = {
    "balanced": "The parts were joined with weights learnt from the training images.",
    "bhattacharyya": "The parts were power-, L2- and Bhattacharyya-normalised, and joined.",
    "l2": "The parts were L2-normalised and joined.",
}
_TRANSFORMS = {
    "nft": "a neural feature transformation (NFT; blocks of {block}, {hidden} hidden units)",
    "pca": "principal component analysis",
    "lda": "linear discriminant analysis",
    "autoencoder": "an autoencoder of the vectors",
    "block-autoencoder": "autoencoders of blocks of {block} numbers",
}
_CLASSIFIERS = {
    "least-squares": "a one-vs-rest least-squares SVM (ridge {ridge:g})",
    "svm": "a one-vs-rest linear SVM (C = {c:g})",
    "svm-pairs": "a one-vs-one linear SVM (C = {c:g})",
    "network": "a network with hidden layers of 128 and 64 units",
}


def methods_paragraph(evaluation: "Evaluation", version: str) -> str:
    recipe, samples = evaluation.recipe, evaluation.samples
    settings = recipe.model_dump()
    noun = "window" if any(sample.box for sample in samples) else "image"
    images = counted(len(samples), "synthetic " * evaluation.synthetic + noun)
    specimens = counted(len({sample.specimen for sample in samples}), "specimen")
    transform = _TRANSFORMS.get(recipe.transform)
    sentences = [
        f"We classified {images} of {specimens} into {len(evaluation.classes)} classes with "
        f"Texture App {version} (recipe {recipe.name}, seed {recipe.seed}).",
        recipe.backbone
        and f"Each was {_SHAPES[recipe.shape].format(**settings)} and read by the pretrained "
        f"network {recipe.backbone}, whose weights stayed fixed.",
        f"It was described by {'; '.join(_parts(recipe))}.",
        _NORMALISATIONS[recipe.normalisation],
        transform and f"The vectors then passed through {transform.format(**settings)}.",
        f"The classifier was {_CLASSIFIERS[recipe.classifier].format(**settings)}.",
        recipe.copies and f"Up to {recipe.copies:,} altered copies joined the training images.",
        f"Testing: {evaluation.protocol}, {counted(len(evaluation.round_accuracies), 'round')}.",
        evaluation.how,
        "The encodings, the classifier and its calibration were fitted anew on each round's "
        "training images.",
        f"Accuracy by image, the mean over the rounds, was {evaluation.accuracy}; with a "
        f"specimen's images combined it was {evaluation.specimen_accuracy}.",
        *tally_remarks(evaluation),
        "Intervals are Wilson's, at a sample size reduced for the likeness of a specimen's images.",
        *evaluation.notes,
    ]
    return " ".join(str(sentence) for sentence in sentences if sentence)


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


def _parts(recipe: Recipe) -> list[str]:
    def at(depths: Sequence[float]) -> str:
        return f"at {', '.join(f'{depth:.0%}' for depth in depths)} of the network's depth"

    mixture = f"({recipe.gaussians} Gaussians)"
    of_backbone = [
        recipe.layers
        and f"a Fisher vector {mixture} of the last {counted(recipe.layers, 'layer')}",
        recipe.fisher_depths and f"Fisher vectors {mixture} {at(recipe.fisher_depths)}",
        recipe.covariance_depths
        and f"covariances of {recipe.covariance_channels} principal components "
        + at(recipe.covariance_depths),
        recipe.mean_depths and f"mean activations {at(recipe.mean_depths)}",
        recipe.global_vector and "the network's pooled output",
    ]
    others = [
        recipe.second_backbone
        and f"covariances and means of {recipe.second_backbone} {at(recipe.second_depths)}",
        _AUTOENCODERS.get(recipe.autoencoder, "").format(gaussians=recipe.gaussians),
    ]
    return [str(part) for part in (*(of_backbone if recipe.backbone else ()), *others) if part]
