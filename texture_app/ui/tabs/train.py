"""Choosing a recipe and training it."""

from typing import Any, Literal, get_args, get_origin
from weakref import WeakKeyDictionary

from texture_app import measured
from texture_app.data.readiness import readiness_notes
from texture_app.data.splits import DEFAULT_PROTOCOL
from texture_app.errors import UserError
from texture_app.progress import Progress
from texture_app.recipes import DESCRIPTIONS, RECIPES, SETTINGS, Recipe, make_recipe
from texture_app.ui.panel import action
from texture_app.ui.protocol import AsksProtocol, Rounds, form_of, validation_of
from texture_app.ui.rendering import title_of
from texture_app.ui.state import State
from texture_app.workspace import autoencoders
from texture_app.workspace.training import Training, announcement

_EVERYDAY = {
    "quick": "For a first look, or while you are still adding and naming leaves.",
    "default": "Suits most collections, and needs no setting.",
    "thorough": "For the last few mistakes. Reads each image with two larger networks.",
}
# The first setting of each group, in the recipe's own order.
_GROUPS = {
    "backbone": "How images are read",
    "layers": "How texture is described",
    "autoencoder": "The autoencoder",
    "normalisation": "How species are told apart",
}

# So that a page that is opened during a training shows its choices.
_RUNNING: WeakKeyDictionary[State, Training] = WeakKeyDictionary()


class Train(AsksProtocol):
    template = "train.html"

    def view(
        self,
        recipe: str = "default",
        nft: bool | None = None,
        protocol: str = DEFAULT_PROTOCOL,
        rounds: str = "",
        splits: str = "",
        saved: str = "",
    ) -> dict[str, Any]:
        collection = self.state.collection
        if not collection:
            return {}
        chosen, known = make_recipe(recipe), autoencoders.list_autoencoders()[0]
        if running := _RUNNING.get(self.state):
            chosen, nft = running.recipe, None
            protocol, splits, rounds = form_of(running.validation)
            saved = running.autoencoder.id if running.autoencoder else ""
        extents = [sample.extent for sample in collection.labelled]
        return {
            "readiness_notes": readiness_notes(collection),
            "recipe": chosen,
            "applied": chosen.for_small_images() if chosen.reads_as_small(extents) else chosen,
            "everyday": _EVERYDAY,
            "papers": {
                name: words for name, words in DESCRIPTIONS.items() if name not in _EVERYDAY
            },
            "seconds": {name: measured.expected_seconds(name, extents) for name in RECIPES},
            "nft": chosen.transform == "nft" if nft is None else nft,
            "measured": measured,
            **self.protocol_fields(protocol, splits, rounds),
            "autoencoders": known,
            "saved": saved if any(one.id == saved for one in known) else "",
            "running": running,
            "groups": _setting_groups(chosen),
        }

    @action
    def train(
        self,
        recipe: str,
        nft: bool = False,
        protocol: str = DEFAULT_PROTOCOL,
        rounds: Rounds = "",
        splits: str = "",
        saved: str = "",
        **settings: str,
    ) -> None:
        if nft and settings.get("transform", "none") == "none":
            settings["transform"] = "nft"
        usual = make_recipe(recipe)
        # The form sends every setting, but one that was left alone is not a choice.
        changes = {k: v for k, v in usual.changed(**settings) if v != getattr(usual, k)}
        chosen = usual.changed(**changes)
        if saved and chosen.autoencoder == "none":
            chosen = chosen.changed(autoencoder="fisher")
        if self.state.jobs.running("open"):
            raise UserError("The collection is still being read. Train when that has finished.")
        images, as_open = self.images_for([chosen]), self.state.require_collection()
        training = Training(
            images,
            chosen,
            validation_of(protocol, splits, rounds),
            autoencoders.load_saved(saved) if saved else None,
            None if images.samples is as_open.samples else as_open,
        )
        training.trial(training.collection)  # refuses at once what would fail later
        self.state.jobs.start(
            "train",
            f"Training on {title_of(training.collection)}",
            lambda progress: train_and_use(self.state, training, progress),
            "results",
        )


def train_and_use(state: State, training: Training, progress: Progress) -> str:
    _RUNNING[state] = training
    state.changed()
    try:
        state.use(run := training.run(progress))
    finally:
        del _RUNNING[state]
    return announcement(run)


def _setting_groups(recipe: Recipe) -> dict[str, list[dict[str, Any]]]:
    groups: dict[str, list[dict[str, Any]]] = {}
    title = "Other"
    for key, words in SETTINGS.items():
        title = _GROUPS.get(key, title)
        value, kind = getattr(recipe, key), Recipe.model_fields[key].annotation
        options = list(get_args(kind)) if get_origin(kind) is Literal else []
        if key == "transform":  # NFT has a plain choice of its own
            options.remove("nft")
            words = "A stage in place of NFT, as the paper compares"
        elif isinstance(value, bool):
            value, options = "yes" if value else "no", ["yes", "no"]
        elif isinstance(value, tuple):
            value = ", ".join(map(str, value))
        field = {"key": key, "words": words, "value": value, "options": options}
        groups.setdefault(title, []).append(field)
    return groups


PANELS = (Train,)
