"""Accuracy by the values of a column, and results by genus and by family."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from texture_app.data.columns import column_names, column_values, find_column, varying_columns
from texture_app.data.samples import Sample
from texture_app.errors import UserError
from texture_app.evaluation.metrics import Estimate, proportion
from texture_app.labels.botanical import genus_of
from texture_app.labels.checklist import family_of

if TYPE_CHECKING:
    from texture_app.evaluation.results import Evaluation

Rank = Literal["species", "genus", "family"]
BLANK = "(blank)"
FEW_VALUES = 50  # a column with more, such as a barcode, is broken down only when asked for


@dataclass(frozen=True)
class ValueMetrics:
    value: str
    images: int
    specimens: int
    species: int
    accuracy: Estimate
    refused: float

    def row(self) -> dict[str, Any]:
        value, low, high = vars(self.accuracy).values()
        return vars(self) | {"accuracy": value, "accuracy_low": low, "accuracy_high": high}


def by_column(evaluation: "Evaluation", column: str) -> list[ValueMetrics]:
    values = column_values(evaluation.samples, find_column(evaluation.samples, column))
    members = defaultdict(list)
    for row, position in enumerate(evaluation.positions):
        members[values[position] or BLANK].append(row)
    found = []
    for value, rows in sorted(members.items()):
        correct, groups = evaluation.correct[rows], evaluation.groups[rows]
        images, specimens, species = (
            len(np.unique(ids[rows]))
            for ids in (evaluation.positions, evaluation.groups, evaluation.truth)
        )
        accuracy = proportion(float(correct.mean()), correct, groups, images)
        refused = float((evaluation.novelty[rows] > 0).mean())
        found.append(ValueMetrics(value, images, specimens, species, accuracy, refused))
    return found


def usual_columns(evaluation: "Evaluation") -> list[str]:
    """The one that was held out, and those of few values."""
    few = [name for name, n in varying_columns(evaluation.samples).items() if n <= FEW_VALUES]
    return list(dict.fromkeys(filter(None, [evaluation.held_out, *few])))


def higher_taxa(samples: Sequence[Sample], rank: Rank, more: Iterable[str] = ()) -> dict[str, str]:
    """For their classes and `more`, as far as the name, the checklist or a column tells."""
    stated = {label: Counter[str]() for label in (*(str(s.label) for s in samples), *more)}
    for column in column_names(samples):
        if column.casefold() == rank:
            for sample, value in zip(samples, column_values(samples, column), strict=True):
                stated[str(sample.label)].update([value] if value else [])
    taxa = {}
    for label, cells in stated.items():
        known = family_of(label) if rank == "family" else genus_of(label)
        if taxon := known or max(cells, key=cells.__getitem__, default=None):
            taxa[label] = taxon
    return taxa


def require_known(taxa: Mapping[str, str], rank: Rank) -> None:
    if not taxa:
        source = "Use botanical names" if rank == "genus" else "Choose a checklist"
        raise UserError(f"No class's {rank} is known. {source}, or give the sheet a column {rank}.")


def useful_ranks(evaluation: "Evaluation") -> list[Rank]:
    """The higher ranks that join some classes, but not all."""
    ranks: list[Rank] = []
    for rank in ("genus", "family"):
        taxa = higher_taxa(evaluation.samples, rank, evaluation.classes)
        if 1 < len({taxa.get(name, name) for name in evaluation.classes}) < len(evaluation.classes):
            ranks.append(rank)
    return ranks


def at_rank(evaluation: "Evaluation", rank: Rank) -> "Evaluation":
    """The probabilities of a genus's or family's species are added."""
    if rank not in ("species", "genus", "family"):
        raise UserError(f"There is no rank {rank!r}. Choose species, genus or family.")
    if rank == "species":
        return evaluation
    taxa = higher_taxa(evaluation.samples, rank, evaluation.classes)
    require_known(taxa, rank)
    notes = [f"Read by {rank}: the probabilities of a {rank}'s species are added."]
    if alone := [name for name in evaluation.classes if name not in taxa]:
        notes.append(f"Each stands alone, as its {rank} is not known: {', '.join(alone)}.")
    return evaluation.renamed(taxa).with_notes(*notes).with_options(rank=rank)
