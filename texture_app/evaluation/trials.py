"""Training and testing recipes on a collection's splits."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from texture_app.data.samples import Sample
from texture_app.data.splits import group_ids
from texture_app.evaluation.likeness import mean_distances, species_distances
from texture_app.evaluation.provenance import Fitting, Pretraining, Provenance, skipped_note
from texture_app.evaluation.results import NEVER, Evaluation
from texture_app.evaluation.validation import Trial
from texture_app.features.augmentation import with_copies
from texture_app.features.autoencoder import Autoencoder
from texture_app.features.cache import FeatureCache
from texture_app.features.extraction import Extractor
from texture_app.leaves.framing import cutting_note
from texture_app.model.close_calls import settled_scores
from texture_app.model.planning import needs_of, plan
from texture_app.model.prediction import UNCALIBRATED
from texture_app.model.texture_model import Scores, TextureModel
from texture_app.model.training import Trainer
from texture_app.progress import SILENT, Progress
from texture_app.recipes import Recipe

_CUT_OTHERWISE = (
    "Only some of these images show whole leaves. In each round, the training images alone "
    "decided whether leaves were cut out."
)


def run_trial(
    trial: Trial,
    recipes: Sequence[Recipe],
    extractor: Extractor | None = None,
    autoencoder: Autoencoder | None = None,
    progress: Progress = SILENT,
) -> list[Evaluation]:
    """Work that recipes share is done once, and counts in the time of the first that needs it."""
    trial = trial.as_seen(recipes, progress.part(0, 0))
    extractor = extractor or Extractor(FeatureCache())
    recipes = [with_settings_of(autoencoder, recipe) for recipe in recipes]
    classes = tuple(sorted({str(sample.label) for sample in trial.samples}))
    scores: list[list[Scores]] = [[] for _ in recipes]
    distances: list[list[np.ndarray]] = [[] for _ in recipes]
    fittings = [Fitting()] * len(recipes)
    seconds, margins = [0.0] * len(recipes), [0.0] * len(recipes)
    notes = [dict.fromkeys(_caveats(trial, recipe, autoencoder)) for recipe in recipes]
    for recipe in recipes:
        if recipe.backbone and (recipe.layers or recipe.covariance_depths or recipe.global_vector):
            extractor.expect(
                needs_of(
                    *plan(recipe, _shown(trial.samples, recipe.cut_out), None, progress.part(0, 0))
                )
            )

    # The first round also runs the networks; later ones find the descriptors in the cache.
    ends = np.cumsum([0, 7, *[1] * (len(trial.splits) - 1)]) / (6 + len(trial.splits))
    for number, split in enumerate(trial.splits):
        title = f"Round {number + 1} of {len(trial.splits)}"
        this_round = progress.part(float(ends[number]), float(ends[number + 1]), title)
        trainers = {}
        for cut, recipe in {recipe.cut_out: recipe for recipe in recipes}.items():
            train, unlabelled = trial.training_side(split, recipe, this_round.part(0, 0))
            trainers[cut] = Trainer(train, extractor, unlabelled=unlabelled)
        fitting = 1.5 * len(split.train) / (1.5 * len(split.train) + len(split.test))
        for index, recipe in enumerate(recipes):
            step = this_round.share(index, len(recipes), recipe.title if recipes[1:] else "")
            started = time.perf_counter()
            given = autoencoder if recipe.autoencoder != "none" or len(recipes) == 1 else None
            trainer = trainers[recipe.cut_out]
            model = trainer.fit(recipe, given, step.part(0, fitting))
            test = trial.test_side(split, model.card.profile)
            found = settled_scores(model, test, extractor, step.part(fitting, 1))
            scores[index].append(_over_all_classes(found, model, classes))
            seconds[index] += time.perf_counter() - started
            distances[index].append(species_distances(model, classes))
            margins[index] += model.detector.margin / len(trial.splits)
            copies = len(with_copies(trainer.samples, recipe.copies)) - len(trainer.samples)
            fittings[index] = fittings[index].with_model(model, copies)
            if not model.calibrated:
                notes[index][UNCALIBRATED] = None
            if recipe.cut_out and model.card.profile.cut_out != (trial.collection.unit == "leaf"):
                notes[index][_CUT_OTHERWISE] = None

    return [
        Evaluation(
            recipe,
            trial.protocol,
            trial.how,
            _shown(trial.samples, recipe.cut_out),
            classes,
            np.concatenate([split.test for split in trial.splits]),
            np.repeat(np.arange(len(trial.splits)), [len(split.test) for split in trial.splits]),
            np.concatenate([found.log_probabilities for found in scores[index]]),
            np.concatenate([found.novelty for found in scores[index]]),
            seconds[index],
            tuple(notes[index]),
            trial.collection.synthetic,
            trial.held_out,
            replace(_provenance(trial, recipe, autoencoder), fitting=fittings[index]),
            mean_distances(distances[index]),
            margins[index],
        ).with_notes()
        for index, recipe in enumerate(recipes)
    ]


def with_settings_of(autoencoder: Autoencoder | None, recipe: Recipe) -> Recipe:
    """An autoencoder that is given was pretrained in its own way, and not in the recipe's."""
    if not autoencoder or recipe.autoencoder == "none":
        return recipe
    return recipe.changed(steps=autoencoder.steps, noise=autoencoder.noise, skips=autoencoder.skips)


def _shown(samples: Sequence[Sample], cut_out: bool) -> tuple[Sample, ...]:
    """A recipe that reads pages whole does so beside one that cuts leaves out, too."""
    return tuple(one.whole_page if one.outline and not cut_out else one for one in samples)


def _reads_pages_among_cutouts(trial: Trial, recipe: Recipe) -> bool:
    return not recipe.cut_out and any(sample.outline for sample in trial.samples)


def _provenance(trial: Trial, recipe: Recipe, autoencoder: Autoencoder | None) -> Provenance:
    found = Provenance.of(trial.collection, trial.options, trains=True)
    if _reads_pages_among_cutouts(trial, recipe):
        untrue = cutting_note(trial.collection.samples)
        found = replace(found, notes=tuple(note for note in found.notes if note != untrue))
    if not autoencoder or recipe.autoencoder == "none":
        return found
    own = {sample.image_id for sample in trial.collection.samples} & set(autoencoder.seen)
    return replace(found, pretraining=Pretraining(len(autoencoder.seen), len(own)))


def _over_all_classes(scores: Scores, model: TextureModel, classes: Sequence[str]) -> Scores:
    logs = np.full((len(scores.novelty), len(classes)), NEVER, np.float32)
    logs[:, [classes.index(label) for label in model.classes]] = scores.log_probabilities
    return Scores(logs, scores.novelty)


def _caveats(trial: Trial, recipe: Recipe, autoencoder: Autoencoder | None) -> list[str]:
    notes = ["These images are synthetic."] * trial.collection.synthetic + list(trial.notes)
    notes += skipped_note(trial.collection)
    if _reads_pages_among_cutouts(trial, recipe):
        notes.append(
            f"Recipe {recipe.name} with cut_out=false read each leaf's whole page, and so may have "
            "learnt from the ground. The other variants read the leaves cut out."
        )
    tested = [trial.samples[at] for at in {at for split in trial.splits for at in split.test}]
    groups = group_ids(trial.samples)
    if any(set(groups[list(s.train)]) & set(groups[list(s.test)]) for s in trial.splits):
        notes.append(
            "Some specimens have images on both sides of a split, so expect a lower accuracy on "
            "new specimens."
        )
    if autoencoder and recipe.autoencoder != "none":
        seen = len({sample.image_id for sample in tested} & set(autoencoder.seen))
        if seen:
            notes.append(
                f"The autoencoder was pretrained on {seen:,} of the test images, without their "
                "labels, so this accuracy may be too high. Give none to pretrain within each split."
            )
    return notes
