"""What the Train button does: measure the accuracy, fit the model to keep, and save the run."""

from dataclasses import dataclass, field

from texture_app.data.readiness import require_trainable
from texture_app.data.samples import Collection
from texture_app.errors import UserError
from texture_app.progress import Progress
from texture_app.recipes import Recipe
from texture_app.ui.protocol import Testing
from texture_app.ui.rendering import percent, title_of
from texture_app.ui.state import State
from texture_app.workspace import autoencoders, runs
from texture_app.workspace.autoencoders import SavedAutoencoder

_TESTING_SHARE = 0.92  # of the time; the kept model finds the features in the cache


@dataclass(frozen=True)
class Training:
    collection: Collection
    recipe: Recipe
    testing: Testing = field(default_factory=Testing)
    autoencoder: SavedAutoencoder | None = None

    @property
    def name(self) -> str:
        """With the choices that tell one run on a collection from the next."""
        parts = [title_of(self.collection), self.recipe.name]
        parts += ["NFT"] * (self.recipe.transform == "nft" and self.recipe.name != "nft")
        parts += ["windows"] * any(sample.leaf for sample in self.collection.samples)
        return ", ".join(parts)

    def why_untested(self) -> str | None:
        """Too few specimens still give a model. A test that was asked for must be possible."""
        require_trainable(self.collection.samples)
        try:
            self.testing.split(self.collection, self.recipe.seed)
        except UserError as error:
            if self.testing != Testing():
                raise
            return str(error)
        return None

    def run(self, state: State, progress: Progress) -> str:
        progress("Starting")
        from texture_app import api
        from texture_app.export.report import library_versions

        collection, recipe, saved = self.collection, self.recipe, self.autoencoder
        given = autoencoders.autoencoder_of(saved) if saved else None
        untested, evaluation = self.why_untested(), None
        if not untested:
            evaluation = api.evaluate(
                collection,
                recipe,
                **vars(self.testing),
                autoencoder=given,
                progress=progress.part(0, _TESTING_SHARE),
            )
            progress = progress.part(_TESTING_SHARE, 1, "The model to keep")
        model = api.train(collection, recipe, autoencoder=given, progress=progress)
        progress("Saving", 1)
        run = runs.save_run(
            runs.unused_name(self.name),
            model,
            evaluation,
            collection.root,
            note=untested,
            autoencoder=saved.id if saved else None,
            versions=library_versions(),
        )
        state.use(run)
        if run.accuracy is None:
            return "The model is ready. Its accuracy could not be measured."
        return f"The model is ready. It named {percent(run.accuracy, 1)} of test images correctly."
