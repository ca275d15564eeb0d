"""A trained model: its fitted stages, the one path through them, and its file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch
from pydantic import TypeAdapter, ValidationError
from torch import Tensor

from texture_app.archive import read_archive, write_archive
from texture_app.data.arguments import checked_path
from texture_app.data.samples import Sample
from texture_app.encoding.stage import Stage
from texture_app.errors import UserError
from texture_app.features.augmentation import View
from texture_app.features.extraction import Descriptors, Extractor
from texture_app.leaves.framing import ScanProfile
from texture_app.model.calibration import CAUTIOUS_TEMPERATURE
from texture_app.model.describer import Describer
from texture_app.model.head import Head
from texture_app.model.novelty import NoveltyDetector
from texture_app.model.prediction import merge_classes
from texture_app.model.second_look import look_again
from texture_app.model.vectors import describe
from texture_app.progress import SILENT, Progress
from texture_app.recipes import Recipe


@dataclass(frozen=True)
class ModelCard:
    """What a person, or a list of models, wants to know of a model."""

    identity: str
    created: str  # ISO 8601
    recipe: Recipe
    classes: tuple[str, ...]
    profile: ScanProfile
    images: int
    labels_digest: str  # of the images and labels that it learnt from
    synthetic: bool = False
    unlabelled: int = 0  # images that it also learnt from
    inches: float | None = None  # of the plant, across a training image
    unlabelled_files: tuple[str, ...] = field(default=(), repr=False)  # their digests


CARD_FORMAT = TypeAdapter(ModelCard)


@dataclass(frozen=True)
class Scores:
    log_probabilities: np.ndarray  # (images, classes)
    novelty: np.ndarray  # (images,); above zero, the model abstains


@dataclass(frozen=True, eq=False, repr=False)
class TextureModel(Stage, tag="model"):
    card_json: str
    describer: Describer
    head: Head
    detector: NoveltyDetector
    temperature: float | None  # None where no specimen could be held out
    new_names: tuple[str, ...] = ()  # of the card's classes, if any was renamed after training
    guessed_temperature: float = CAUTIOUS_TEMPERATURE  # used where there is no other

    @cached_property
    def card(self) -> ModelCard:
        return CARD_FORMAT.validate_json(self.card_json)

    @property
    def names(self) -> tuple[str, ...]:
        """What each class that it learnt is called now. Merged ones share a name."""
        return self.new_names or self.card.classes

    @cached_property
    def classes(self) -> tuple[str, ...]:
        return tuple(sorted(set(self.names)))

    def renamed(self, names: Mapping[str, str]) -> "TextureModel":
        """With these new names for the classes that it learnt."""
        now = tuple(map(names.get, self.card.classes, self.names))
        return self if now == self.names else replace(self, new_names=now)

    def __repr__(self) -> str:
        recipe, images = self.card.recipe.name, self.card.images
        return f"<TextureModel {recipe}: {len(self.classes):,} classes from {images:,} images>"

    @property
    def calibrated(self) -> bool:
        return self.temperature is not None

    def log_probabilities(self, scores: Tensor) -> Tensor:
        """From the head's scores, with a column for each of `classes`."""
        logs = (scores / (self.temperature or self.guessed_temperature)).log_softmax(1)
        return torch.from_numpy(merge_classes(logs.numpy(), self.names)) if self.new_names else logs

    def score(
        self,
        samples: Sequence[Sample],
        extractor: Extractor | None = None,
        progress: Progress = SILENT,
    ) -> Scores:
        def columns(vectors: Tensor, descriptors: Descriptors) -> Tensor:
            novelty, allowance = self.detector(vectors)
            novelty = novelty.maximum(self.describer.range(descriptors))
            return torch.column_stack([novelty, allowance, self.head(vectors)])

        def judge(views: Sequence[View], part: Progress) -> Tensor:
            return describe(self.describer, views, extractor, part, columns, "Naming the images")

        if not samples:
            return Scores(np.empty((0, len(self.classes))), np.empty(0))
        self.detector.prepare()
        table = judge([View(sample) for sample in samples], progress.part(0, 0.85))
        if self.card.recipe.second_look:
            again = partial(judge, part=progress.part(0.85, 1))
            table = look_again(samples, table, self.card.inches, again)
        return Scores(self.log_probabilities(table[:, 2:]).numpy(), table[:, 0].numpy())

    def prepare(self, progress: Progress = SILENT) -> None:
        """Fetch, check and load whatever the first answer would otherwise wait for."""
        for source, layers in self.describer.needs.items():
            source.prepare(progress, layers)
        self.detector.prepare()

    def save(self, path: Path | str) -> None:
        write_archive(Path(path), self)


def load_model(path: Path | str) -> TextureModel:
    """Open the model that `save` wrote at `path`, in this release or an earlier one."""
    model = read_archive(checked_path(path, "a model or its path"), TextureModel, "model")
    try:
        _ = model.card
    except ValidationError as error:
        raise UserError(
            f"{Path(path).name} has settings that this version cannot read "
            f"({error.errors()[0]['msg']}). Upgrade Texture App, or train the model again."
        ) from error
    return model
