"""Training as the app, the command line and Python all do it. Torch is imported on first use."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from texture_app.data.naming import percent
from texture_app.data.readiness import require_trainable
from texture_app.data.samples import Collection
from texture_app.errors import UserError
from texture_app.evaluation.validation import Trial, Validation
from texture_app.export.report import library_versions
from texture_app.progress import Progress
from texture_app.recipes import Recipe
from texture_app.workspace import autoencoders, runs

if TYPE_CHECKING:
    from texture_app.features.autoencoder import Autoencoder
    from texture_app.model.texture_model import TextureModel

_TESTING_SHARE = 0.92  # of the time; the kept model finds the features in the cache


def fit_model(
    collection: Collection, recipe: Recipe, autoencoder: "Autoencoder | None", progress: Progress
) -> "TextureModel":
    from texture_app.evaluation.trials import with_settings_of
    from texture_app.features.cache import FeatureCache
    from texture_app.features.extraction import Extractor
    from texture_app.model.training import Trainer

    require_trainable(collection.samples)
    unlabelled = [sample for sample in collection.samples if sample.label is None]
    trainer = Trainer(
        collection.labelled, Extractor(FeatureCache()), collection.synthetic, unlabelled
    )
    return trainer.fit(with_settings_of(autoencoder, recipe), autoencoder, progress)


@dataclass(frozen=True)
class Training:
    """A run in the making: measure the accuracy, fit the model to keep, and save both."""

    collection: Collection
    recipe: Recipe
    validation: Validation = field(default_factory=Validation)
    autoencoder: autoencoders.SavedAutoencoder | None = None
    started: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))

    @property
    def name(self) -> str:
        """With the choices that tell one run on a collection from the next."""
        collection = self.collection
        parts = ["Synthetic demo" if collection.synthetic else collection.root.name]
        parts += [self.recipe.name]
        parts += ["NFT"] * (self.recipe.transform == "nft" and self.recipe.name != "nft")
        parts += ["windows"] * any(sample.leaf for sample in collection.samples)
        return ", ".join(parts)

    def trial(self) -> Trial | str:
        """Or why there is none, as too few specimens still give a model. A test that was asked
        for must be possible."""
        try:
            return self.validation.trial(self.collection, self.recipe.seed)
        except UserError as error:
            if self.validation != Validation() or len(self.collection.classes) < 2:
                raise
            return str(error)

    def run(self, progress: Progress) -> runs.Run:
        progress("Starting")
        from texture_app.evaluation.trials import run_trial
        from texture_app.model.training import labels_digest

        trial, saved = self.trial(), self.autoencoder
        given = autoencoders.autoencoder_of(saved) if saved else None
        learnt, evaluation = self.collection, None
        if isinstance(trial, Trial):
            testing = progress.part(0, _TESTING_SHARE)
            (evaluation,) = run_trial(trial, [self.recipe], autoencoder=given, progress=testing)
            learnt = trial.collection  # a split file brings its own images and labels
            progress = progress.part(_TESTING_SHARE, 1, "The model to keep")
        model = fit_model(learnt, self.recipe, given, progress)
        progress("Saving", 1)
        return runs.save_run(
            runs.unused_name(self.name),
            model,
            evaluation,
            self.collection.root,
            labels_digest=labels_digest(self.collection.samples),
            started=self.started,
            note=trial if isinstance(trial, str) else None,
            autoencoder=saved.id if saved else None,
            versions=library_versions(),
        )


def announcement(run: runs.Run) -> str:
    if run.accuracy is None:
        return "The model is ready. Its accuracy could not be measured."
    return f"The model is ready. It named {percent(run.accuracy, 1)} of test images correctly."
