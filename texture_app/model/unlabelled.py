"""Learning from unlabelled images: which to read, and how much what they teach should count."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from texture_app.data.samples import Sample
from texture_app.data.splits import group_ids
from texture_app.encoding.neighbours import (
    MOST_NEIGHBOURS,
    NeighbourAutoencoder,
    fit_neighbour_autoencoder,
)
from texture_app.model.head import Examples
from texture_app.progress import Progress

GREATEST_SHARE, LEAST_SHARE = 0.85, 0.05  # below the least, the images are not even read
AMPLE = 6  # unlabelled specimens a species; fewer often have another species as their nearest
HALVING_LABELS = 16  # labelled specimens a species
MOST_OF_A_SPECIMEN = 6  # images; more specimens teach more than more images of each
MOST_LABELLED = 1000  # images that join the unlabelled ones


def code_share(labelled: int, unlabelled: int, classes: int) -> float:
    """The code's share of the kernel, from counts of specimens. It fades as labels grow."""
    enough = min(max((unlabelled / classes - 1) / (AMPLE - 1), 0), 1)
    unnamed = min(2 * unlabelled / (labelled + unlabelled), 1)
    share = GREATEST_SHARE * enough * unnamed / (1 + (labelled / classes / HALVING_LABELS) ** 2)
    return share if share >= LEAST_SHARE else 0.0


def choose_by_specimen(samples: Sequence[Sample], groups: Sequence[int], most: int) -> list[int]:
    """The positions of up to `most` images, specimen by specimen. Names and order play no part."""
    by_content = sorted(range(len(samples)), key=lambda at: samples[at].key)
    first: dict[int, int] = {}
    taken: Counter[int] = Counter()
    places = {}
    for turn, at in enumerate(by_content):
        taken[groups[at]] += 1
        if taken[groups[at]] <= MOST_OF_A_SPECIMEN:
            places[at] = first.setdefault(groups[at], turn)
    return sorted(places, key=places.__getitem__)[:most]


@dataclass(frozen=True)
class Pool:
    """The unlabelled images that a model learns from."""

    samples: tuple[Sample, ...]
    groups: Tensor
    share: float

    def teach(
        self, examples: Examples, vectors: Tensor, progress: Progress
    ) -> tuple[NeighbourAutoencoder, Examples]:
        """The autoencoder, and the examples with its code as one more part. `vectors` are the
        pool's."""
        own = examples.some(examples.original, MOST_LABELLED)
        count = len(examples.labels)
        rows = torch.cat([own, count + torch.arange(len(vectors))])
        groups = torch.cat([examples.groups, examples.groups.max() + 1 + self.groups])
        a_class = len(groups[rows].unique()) / len(examples.labels.unique())
        autoencoder, codes = fit_neighbour_autoencoder(
            torch.cat([examples.vectors, vectors]),
            rows,
            groups,
            min(round(1.3 * a_class), MOST_NEIGHBOURS),
            progress,
        )
        spread = float(examples.vectors[own].float().var(0).sum())
        length = math.sqrt(spread * self.share / (1 - self.share))
        return replace(autoencoder, length=length), replace(
            examples,
            vectors=torch.cat([examples.vectors, (length * codes[:count]).half()], dim=1),
            part_lengths=(*examples.part_lengths, codes.shape[1]),
        )


def choose_pool(labelled: Sequence[Sample], unlabelled: Sequence[Sample], most: int) -> Pool | None:
    """None where they would teach nothing. Any labels that `unlabelled` have are ignored."""
    known = {sample.key for sample in labelled}
    others = list(
        {s.key: replace(s, label=None) for s in unlabelled if s.key not in known}.values()
    )
    if not (others and most):
        return None
    groups = group_ids(others)
    chosen = choose_by_specimen(others, groups.tolist(), most)
    classes = len({sample.label for sample in labelled})
    share = code_share(len(set(group_ids(labelled))), len(set(groups[chosen])), classes)
    samples = tuple(others[at] for at in chosen)
    # Numbered as they come, which is by content.
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups[chosen]))}
    return (
        Pool(samples, torch.tensor([numbers[g] for g in groups[chosen]]), share) if share else None
    )
