"""Accuracy of recipes on the same splits, each against the first of its table."""

from collections.abc import Sequence

from benchmarks.bench import Bench, Table, percent
from texture_app.evaluation.comparison import Comparison, variants_of
from texture_app.evaluation.metrics import calibration_error
from texture_app.evaluation.trials import run_trial
from texture_app.recipes import Recipe, make_recipe

PAPERS = ("fv", "fc", "fv-fc", "fvae", "fcfvae", "autoencoder", "nft")
CONTROLS: dict[str, dict[str, object]] = {
    "fvae": {"steps": 0},
    "autoencoder": {"steps": 0},
    "nft": {"transform": "none"},
}


def accuracy(bench: Bench) -> Table:
    for name in bench.recipes or ("quick", "default", "thorough"):
        (result,) = run_trial(bench.trial, [make_recipe(name)], bench.extractor)
        yield {
            "Recipe": name,
            "By image": percent(result.accuracy.value),
            "By specimen": percent(result.specimen_accuracy.value),
            "Calibration error": percent(calibration_error(result.confidence, result.correct)),
            "Refused": percent((result.novelty > 0).mean()),
        }


def papers(bench: Bench) -> Table:
    """With the controls: the encoder left untrained, and the same features without NFT."""
    recipes = []
    for recipe in (_paper(bench, name) for name in bench.recipes or PAPERS):
        if recipe.name in CONTROLS:
            recipes.append(recipe.changed(**CONTROLS[recipe.name]))
        recipes.append(recipe)
    return _compared(bench, recipes)


def nft(bench: Bench) -> Table:
    """NFT, and what its paper compares it with, beside the same features without."""
    plain = _paper(bench, "nft").changed(transform="none")
    transforms = bench.recipes or ("nft", "pca", "lda", "autoencoder", "block-autoencoder")
    baselines = [plain.changed(transform=name) for name in transforms]
    direct = [] if bench.recipes else [plain.changed(classifier="network")]
    return _compared(bench, [plain, *baselines, *direct])


def _paper(bench: Bench, name: str) -> Recipe:
    recipe = make_recipe(name)
    return recipe.changed(backbone=bench.backbone) if recipe.backbone else recipe


def _compared(bench: Bench, recipes: Sequence[Recipe]) -> Table:
    results = run_trial(bench.trial, recipes, bench.extractor)
    for row in Comparison(tuple(variants_of(recipes, {})), tuple(results)).rows():
        gaps = (100 * row[f"difference{end}"] for end in ("", "_low", "_high"))
        yield {
            "Recipe": row["variant"],
            "Accuracy": percent(row["accuracy"]),
            "Against the first (95% interval)": "{:+.1f} ({:+.1f} to {:+.1f})".format(*gaps),
            "Seconds a split": round(row["seconds"] / len(bench.trial.splits)),
        }
