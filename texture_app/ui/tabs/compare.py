"""The Compare tab: recipes, or values of a setting, tested on the same splits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from texture_app.data.splits import DEFAULT_PROTOCOL
from texture_app.errors import UserError
from texture_app.evaluation.comparison import conditions, variants_of
from texture_app.progress import Progress
from texture_app.recipes import DESCRIPTIONS, SETTINGS, Recipe, make_recipe
from texture_app.ui.downloads import Form, saved
from texture_app.ui.panel import Panel, Reply, action, query
from texture_app.ui.protocol import AsksProtocol, Rounds, validation_of
from texture_app.ui.rendering import title_of
from texture_app.workspace import autoencoders
from texture_app.workspace.comparisons import SavedComparison, load_comparison, save_comparison

MOST_VARIANTS = 48


@dataclass(frozen=True)
class Sweep:
    title: str
    suggested: str
    matters: Callable[[Recipe], object] = lambda recipe: True
    remedy: str = ""  # for when it changes none of the chosen recipes


def _has_own_fisher(recipe: Recipe) -> bool:
    return bool(recipe.fisher_depths) or recipe.autoencoder in ("fisher", "layers")


def _has_blocks(recipe: Recipe) -> bool:
    return recipe.transform in ("nft", "block-autoencoder")


_NEEDS_NFT = "Tick nft, or vary the transform too."
SWEEPS = {
    "reduction": Sweep(
        "Channel reduction",
        "pca, average, max",
        lambda recipe: recipe.layers > 1 or _has_own_fisher(recipe),
        "Tick default or fv.",
    ),
    "layers": Sweep("Layers", "1, 2, 3", lambda recipe: recipe.backbone, "Tick fv."),
    "gaussians": Sweep(
        "Gaussians",
        "8, 16, 32",
        lambda recipe: recipe.layers or _has_own_fisher(recipe),
        "Tick default or fv.",
    ),
    "width": Sweep("Image width", "112, 168, 224"),
    "transform": Sweep("Transform: NFT and its rivals", "none, nft, pca, lda"),
    "block": Sweep("NFT's n", "32, 64, 128", _has_blocks, _NEEDS_NFT),
    "hidden": Sweep("NFT's h", "32, 64, 128", _has_blocks, _NEEDS_NFT),
    "classifier": Sweep("Classifier", "least-squares, svm, network"),
    "steps": Sweep(
        "Steps of pretraining",
        "0, 400",
        lambda recipe: recipe.autoencoder != "none",
        "Tick autoencoder, fvae or fcfvae.",
    ),
}


class Setup(AsksProtocol):
    template = "compare_setup.html"

    def view(
        self,
        first: str = "",
        second: str = "",
        protocol: str = DEFAULT_PROTOCOL,
        splits: str = "",
        rounds: str = "",
    ) -> dict[str, Any]:
        return {
            "recipes": DESCRIPTIONS,
            "sweeps": SWEEPS,
            "meanings": SETTINGS,
            "varied": {"first": first, "second": second},
            **self.protocol_fields(protocol, splits, rounds),
            "autoencoders": autoencoders.list_autoencoders()[0],
        }

    @action
    def compare(
        self,
        recipes: list[str],
        first: str = "",
        first_values: str = "",
        second: str = "",
        second_values: str = "",
        protocol: str = DEFAULT_PROTOCOL,
        splits: str = "",
        rounds: Rounds = "",
        backbone: str = "",
        autoencoder: str = "",
    ) -> None:
        from texture_app import api

        validation = validation_of(protocol, splits, rounds)
        chosen = [make_recipe(name) for name in recipes]
        if backbone.strip():
            chosen = [r.changed(backbone=backbone.strip()) if r.backbone else r for r in chosen]
        if first and first == second:
            raise UserError("The same setting is varied twice. Choose another, or none.")
        typed = {first: first_values, second: second_values}
        sweep = {key: text.replace(",", " ").split() for key, text in typed.items() if key}
        variants = _checked(chosen, sweep)
        collection = self.images_for(variants)
        if autoencoder and (all(v.autoencoder == "none" for v in variants) or "steps" in sweep):
            raise UserError(
                "A saved autoencoder suits autoencoder, fvae and fcfvae, with their steps left "
                "alone. Tick one of those, or choose none."
            )
        given = autoencoders.load_saved(autoencoder) if autoencoder else None
        validation.trial(collection, variants[0].seed)  # refuses at once what would fail later

        def work(progress: Progress) -> str:
            result = api.compare(
                collection,
                chosen,
                sweep,
                **vars(validation),
                autoencoder=autoencoders.autoencoder_of(given) if given else None,
                progress=progress,
            )
            notes = dict.fromkeys(note for one in result.evaluations for note in one.notes)
            record = SavedComparison(
                title_of(collection),
                datetime.now(UTC).isoformat(timespec="seconds"),
                conditions(result.rows()),
                collection.synthetic,
                tuple(notes),
                result.rows(),
            )
            save_comparison(record)
            return "The comparison is ready."

        self.state.jobs.start("compare", f"Comparing {len(variants)} variants", work, "compare")


class Outcome(Panel):
    template = "compare_outcome.html"
    script = "compare.js"
    _drawn: tuple[SavedComparison | None, str] = (None, "")

    def view(self) -> dict[str, Any]:
        if (comparison := load_comparison()) and comparison != self._drawn[0]:
            from texture_app.plots.figures import inline_svg

            self._drawn = comparison, inline_svg(_figure(comparison))
        return {"comparison": comparison, "chart": self._drawn[1]}

    @query
    def save(self, form: Form) -> Reply:
        if not (comparison := load_comparison()):
            raise UserError("Nothing has been compared yet. Press Compare.")
        name = f"{comparison.collection} comparison"
        return saved(name, form, lambda: comparison.rows, lambda: _figure(comparison))


def _checked(recipes: Sequence[Recipe], sweep: dict[str, list[str]]) -> list[Recipe]:
    """The variants. What would waste a long wait is refused before it."""
    if not recipes:
        raise UserError("No recipe is ticked. Tick two, or tick one and vary a setting.")
    for key, values in sweep.items():
        if not values:
            raise UserError(f"There are no values to try for {key}. Type some, with commas.")
    variants = [variant.recipe for variant in variants_of(recipes, sweep)]
    if len(variants) > MOST_VARIANTS:
        raise UserError(f"That makes {len(variants):,} variants. Try {MOST_VARIANTS} at most.")
    for setting in (SWEEPS[key] for key in sweep if key in SWEEPS):
        if not any(map(setting.matters, variants)):
            raise UserError(f"{setting.title}: the ticked recipes do not use it. {setting.remedy}")
    return variants


def _figure(comparison: SavedComparison) -> Any:
    from texture_app.plots.comparison import variants_figure

    return variants_figure(comparison.rows, comparison.synthetic)


PANELS = (Setup, Outcome)
