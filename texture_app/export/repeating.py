"""What it takes to get an evaluation again: the settings that counted, and the command."""

import os
import shlex
import subprocess
from typing import TYPE_CHECKING, Any

from texture_app.data.samples import are_cut_out
from texture_app.data.splits import DEFAULT_PROTOCOL
from texture_app.recipes import DETAIL_NETWORK, DETAIL_SIZE, RECIPES, Recipe

if TYPE_CHECKING:
    from texture_app.evaluation.results import Evaluation

_PRETRAINING = ("steps", "noise", "skips")
_ONLY_TRAINING = ("windows", "window-count")  # a trained model cuts images as it learnt them


def used_settings(evaluation: "Evaluation") -> dict[str, Any]:
    """Without those that changed nothing, such as an SVM's penalty where there was no such SVM."""
    recipe, provenance = as_applied(evaluation), evaluation.provenance
    given = provenance.pretraining
    counts = _counting(recipe) | {
        "cut_out": any(sample.outline for sample in evaluation.samples),
        "second_look": looks_again(evaluation),
        "unlabelled": any(provenance.fitting.unlabelled),
        "small_width": read_as_small(evaluation),
    }
    counts["width"] = counts["width"] and not counts["small_width"]
    if given and given.images is None:
        counts |= dict.fromkeys(_PRETRAINING, False)
    return {key: value for key, value in recipe if counts.get(key, True)}


def as_applied(evaluation: "Evaluation") -> Recipe:
    """The recipe with the layers that these images were read by."""
    recipe = evaluation.recipe
    if read_as_small(evaluation):
        return recipe.for_small_images()
    return recipe.for_cutouts() if are_cut_out(evaluation.samples) else recipe


def read_as_small(evaluation: "Evaluation") -> bool:
    used = {(network.name, network.size) for network in evaluation.provenance.fitting.networks}
    return bool(evaluation.recipe.small_width) and (DETAIL_NETWORK, DETAIL_SIZE) in used


def looks_again(evaluation: "Evaluation") -> bool:
    """A cut-out gets no second look."""
    return evaluation.recipe.second_look and not all(s.outline for s in evaluation.samples)


def repeat_command(evaluation: "Evaluation") -> str:
    recipe, provenance = evaluation.recipe, evaluation.provenance
    options, folder = dict(provenance.options), provenance.folder or "FOLDER"
    if provenance.model:
        words = ["test", options.pop("model", "MODEL"), folder]
        options = {key: value for key, value in options.items() if key not in _ONLY_TRAINING}
    else:
        usual = RECIPES.get(recipe.name, RECIPES["default"])
        words = ["evaluate", folder, "--recipe", usual.name]
        given = _PRETRAINING if provenance.pretraining else ()
        for key, value in recipe.changes_from(usual).items():
            if key not in given:
                words += ["--set", f"{key}={as_text(value)}"]
        if given:
            options.setdefault("autoencoder", "AUTOENCODER")
        if options.get("protocol") == DEFAULT_PROTOCOL:
            del options["protocol"]
    for key, value in options.items():
        words += [f"--{key}={value}"] if value.startswith("-") else [f"--{key}", value]
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(["texture-app", *words])


def as_text(value: object) -> str:
    """A setting as `--set` reads it."""
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def _counting(recipe: Recipe) -> dict[str, object]:
    """For each setting that may not count, whether it does."""

    def of_backbone(setting: object) -> object:
        return recipe.backbone and setting

    joint = of_backbone(recipe.layers)
    own_fisher = of_backbone(recipe.fisher_depths) or recipe.autoencoder in ("fisher", "layers")
    scales = of_backbone(recipe.shape == "scales")
    networks = recipe.backbone or recipe.second_backbone
    one_size = recipe.second_backbone or of_backbone(not scales or recipe.global_vector)
    parts = ("backbone", "layers", "fisher_depths", "covariance_depths", "mean_depths")
    return {
        **{key: of_backbone(getattr(recipe, key)) for key in (*parts, "global_vector")},
        "width": one_size,
        "shape": networks,
        **dict.fromkeys(("smallest_scale", "largest_scale"), scales),
        "stride": joint and recipe.stride,
        "reduction": own_fisher or of_backbone(recipe.layers > 1),
        "global_root": of_backbone(recipe.global_vector) and recipe.normalisation != "balanced",
        "fisher_channels": own_fisher,
        "covariance_channels": recipe.second_backbone or of_backbone(recipe.covariance_depths),
        **dict.fromkeys(("gaussians", "weight_terms"), joint or own_fisher),
        **dict.fromkeys(("second_backbone", "second_depths"), recipe.second_backbone),
        **dict.fromkeys(("autoencoder", *_PRETRAINING), recipe.autoencoder != "none"),
        "transform": recipe.transform != "none",
        **dict.fromkeys(("block", "hidden"), recipe.transform in ("nft", "block-autoencoder")),
        "c": recipe.classifier in ("svm", "svm-pairs"),
        "ridge": recipe.classifier == "least-squares" or recipe.normalisation == "balanced",
        "copies": recipe.copies,
    }
