"""What the Train button does: measure the accuracy, fit the model to keep, and save the run."""

from dataclasses import dataclass
from pathlib import Path

from texture_app.data.readiness import require_trainable
from texture_app.data.samples import Collection
from texture_app.data.splits import DEFAULT_PROTOCOL, make_splits, read_split_file
from texture_app.errors import UserError
from texture_app.progress import Progress
from texture_app.recipes import Recipe
from texture_app.ui.rendering import percent, title_of
from texture_app.ui.state import State
from texture_app.workspace import autoencoders, runs
from texture_app.workspace.autoencoders import SavedAutoencoder

_TESTING_SHARE = 0.92  # of the time; the kept model finds the features in the cache


@dataclass(frozen=True)
class Training:
    collection: Collection
    recipe: Recipe
    protocol: str = DEFAULT_PROTOCOL
    splits: Path | None = None
    rounds: int | None = None
    autoencoder: SavedAutoencoder | None = None

    def why_untested(self) -> str | None:
        """Too few specimens still give a model. A test that was asked for must be possible."""
        require_trainable(self.collection.samples)
        if self.splits:
            read_split_file(self.collection, self.splits, self.rounds)
            return None
        try:
            make_splits(self.collection, self.protocol, self.rounds, self.recipe.seed)
        except UserError as error:
            if self.protocol != DEFAULT_PROTOCOL or self.rounds is not None:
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
                protocol=self.protocol,
                splits=self.splits,
                rounds=self.rounds,
                autoencoder=given,
                progress=progress.part(0, _TESTING_SHARE),
            )
            progress = progress.part(_TESTING_SHARE, 1, "The model to keep")
        model = api.train(collection, recipe, autoencoder=given, progress=progress)
        progress("Saving", 1)
        run = runs.save_run(
            runs.unused_name(f"{title_of(collection)}, {recipe.name}"),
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
