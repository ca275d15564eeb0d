"""Fitting a model. Nothing here ever sees an image but those that it is given."""

import hashlib
import uuid
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

import torch
from torch import Tensor

from texture_app.data.readiness import require_trainable
from texture_app.data.samples import Sample
from texture_app.data.splits import group_ids
from texture_app.errors import UserError
from texture_app.features.augmentation import KINDS, View, with_copies
from texture_app.features.autoencoder import Autoencoder, untrained_autoencoder
from texture_app.features.extraction import Extractor
from texture_app.features.pretraining import checkpoints
from texture_app.leaves.framing import scan_profile
from texture_app.model.calibration import fit_temperature, guess_temperature
from texture_app.model.describer import Fitted, fit_describer
from texture_app.model.head import Examples, fit_head
from texture_app.model.novelty import fit_novelty_detector
from texture_app.model.planning import plan
from texture_app.model.second_look import usual_inches
from texture_app.model.texture_model import CARD_FORMAT, ModelCard, TextureModel
from texture_app.model.unlabelled import choose_pool
from texture_app.model.vectors import describe
from texture_app.progress import SILENT, Progress
from texture_app.recipes import Recipe


class Trainer:
    """Fits recipes on one set of images. What recipes share is fitted once."""

    def __init__(
        self,
        samples: Sequence[Sample],
        extractor: Extractor,
        synthetic: bool = False,
        unlabelled: Sequence[Sample] = (),
    ):
        require_trainable(samples)
        # In the order of their content, so that file names cannot change a model.
        self.samples = sorted(samples, key=lambda sample: sample.key)
        self.unlabelled = unlabelled
        self.extractor = extractor
        self.synthetic = synthetic
        self.classes = tuple(sorted({str(sample.label) for sample in samples}))
        self.groups = dict(zip(self.samples, group_ids(self.samples).tolist(), strict=True))
        self.profile = scan_profile(self.samples)
        self.parts: Fitted = {}
        self.autoencoders: dict[tuple[bool, float, int, int], Autoencoder] = {}

    def fit(
        self, recipe: Recipe, autoencoder: Autoencoder | None = None, progress: Progress = SILENT
    ) -> TextureModel:
        if autoencoder and recipe.autoencoder == "none":
            raise UserError(
                f"The recipe {recipe.name} uses no autoencoder. Choose fvae, fcfvae or "
                "autoencoder, or set autoencoder=fisher."
            )
        if recipe.autoencoder != "none" and not autoencoder:
            autoencoder = self._pretrained(recipe, progress.part(0, 0.6))
            progress = progress.part(0.6, 1)
        sources, plans = plan(recipe, self.samples, autoencoder, progress.part(0, 0.02))
        views = with_copies(self.samples, recipe.copies)
        described = 0.92 if recipe.transform == "none" and recipe.classifier != "network" else 0.4
        pool = choose_pool(self.samples, self.unlabelled, recipe.unlabelled)
        pooled = [View(sample) for sample in pool.samples] if pool else []
        read = 0.02 + (described - 0.02) * len(views) / (len(views) + len(pooled))
        describer, vectors = fit_describer(
            recipe,
            sources,
            plans,
            views,
            self.extractor,
            self.parts,
            progress.part(0.02, read),
        )
        plain = self._examples(views, vectors, describer.lengths, recipe.ridge)
        balanced = recipe.normalisation == "balanced"
        if balanced or recipe.copies:
            weights, ridges = plain.weights(recipe.ridge, balanced)
            plain = replace(plain, ridges=ridges)
            describer = describer.weighted(weights, vectors) if balanced else describer
        neighbours, examples = None, plain
        if pool:
            others = describe(describer, pooled, self.extractor, progress.part(read, described))
            neighbours, examples = pool.teach(examples, others, progress.part(described, described))
        head, held_out = fit_head(recipe, examples, progress.part(described, 0.98))
        head = replace(head, neighbours=neighbours)

        progress("Calibrating", 0.98)
        usable = ~held_out[:, 0].isnan() & plain.original
        temperature = fit_temperature(held_out[usable], plain.labels[usable], plain.groups[usable])
        detector = fit_novelty_detector(plain, views, recipe.ridge)
        model = TextureModel(self._card(recipe, pooled), describer, head, detector, temperature)
        if recipe.is_least_squares:
            return replace(model, guessed_temperature=guess_temperature(pool.share if pool else 0))
        return model

    def _examples(
        self, views: Sequence[View], vectors: Tensor, lengths: tuple[int, ...], ridge: float
    ) -> Examples:
        numbers = {label: number for number, label in enumerate(self.classes)}
        labels = torch.tensor([numbers[str(view.sample.label)] for view in views])
        groups = torch.tensor([self.groups[view.sample] for view in views])
        kinds = torch.tensor([[None, *KINDS].index(view.kind) for view in views])
        return Examples(vectors, labels, groups, kinds, torch.full((len(views),), ridge), lengths)

    def _pretrained(self, recipe: Recipe, progress: Progress) -> Autoencoder:
        settings = (recipe.skips, recipe.noise, recipe.seed, recipe.steps)
        if settings not in self.autoencoders:
            start = untrained_autoencoder(*settings[:3])
            last = deque([start], maxlen=1)
            last.extend(checkpoints(start, self.samples, recipe.steps, progress))
            self.autoencoders[settings] = last[0]
        return self.autoencoders[settings]

    def _card(self, recipe: Recipe, unlabelled: Sequence[View]) -> str:
        card = ModelCard(
            uuid.uuid4().hex,
            datetime.now(UTC).isoformat(timespec="seconds"),
            recipe,
            self.classes,
            self.profile,
            len(self.samples),
            labels_digest(self.samples),
            self.synthetic,
            len(unlabelled),
            usual_inches(self.samples),
            tuple(sorted({view.sample.digest for view in unlabelled})),
        )
        return CARD_FORMAT.dump_json(card).decode()


def labels_digest(samples: Sequence[Sample]) -> str:
    """Changes when a page gains, loses or changes a label; not when it is moved or cut."""
    pairs = sorted({(s.image_id, s.label) for s in samples if s.label is not None})
    return hashlib.sha256(repr(pairs).encode()).hexdigest()[:16]
