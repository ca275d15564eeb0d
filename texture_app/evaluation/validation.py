"""How an accuracy is to be measured, and the splits that this gives. Needs no torch."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from texture_app.data.readiness import require_trainable
from texture_app.data.samples import Collection, Sample, Split
from texture_app.data.splits import DEFAULT_PROTOCOL, PROTOCOLS, make_splits, read_split_file


@dataclass(frozen=True)
class Trial:
    """Labelled images and the splits to test them on."""

    collection: Collection
    splits: tuple[Split, ...]  # positions in `samples`
    protocol: str  # its title
    how: str

    @cached_property
    def samples(self) -> tuple[Sample, ...]:
        return self.collection.labelled


@dataclass(frozen=True)
class Validation:
    """The fields are `evaluate`'s arguments of the same names."""

    protocol: str = DEFAULT_PROTOCOL
    splits: Path | str | None = None
    rounds: int | None = None

    def trial(self, collection: Collection, seed: int) -> Trial:
        if self.splits:
            listed, splits = read_split_file(collection, Path(self.splits), self.rounds)
            title = f"Splits of {Path(self.splits).name}"
            return Trial(listed, tuple(splits), title, "The file says which images train and test.")
        require_trainable(collection.samples)
        splits = make_splits(collection, self.protocol, self.rounds, seed)
        chosen = PROTOCOLS[self.protocol]
        return Trial(collection, tuple(splits), chosen.title, chosen.description)
