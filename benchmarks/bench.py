"""What every table is measured on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from texture_app.data.collection import read_collection
from texture_app.data.samples import Sample, Split
from texture_app.evaluation.validation import Trial, Validation
from texture_app.features.cache import FeatureCache
from texture_app.features.extraction import Extractor

Table = Iterator[dict[str, object]]


@dataclass
class Bench:
    folder: Path
    splits: Path | None = None
    rounds: int = 10
    recipes: Sequence[str] = ()
    backbone: str = "resnet18.a1_in1k"
    baseline: Path | None = None
    older: Path | None = None
    rows: Sequence[str] = ()
    images: int = 12_000
    extractor: Extractor = field(default_factory=lambda: Extractor(FeatureCache()))

    @cached_property
    def trial(self) -> Trial:
        collection = read_collection(self.folder)
        return Validation("specimen-halves", self.splits, self.rounds).trial(collection, 0)

    def sides(self, split: Split) -> tuple[list[Sample], list[Sample]]:
        samples = self.trial.samples
        return [samples[at] for at in split.train], [samples[at] for at in split.test]


def percent(share: float) -> str:
    return f"{100 * share:.2f}"
