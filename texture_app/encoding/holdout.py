"""Dividing training rows without parting a specimen."""

import torch
from torch import Tensor

from texture_app.encoding.arrays import seeded


def members_of(groups: Tensor) -> list[Tensor]:
    """The rows of each group."""
    _, counts = groups.unique(return_counts=True)
    return list(groups.argsort(stable=True).split(counts.tolist()))


def group_means(rows: Tensor, groups: Tensor) -> Tensor:
    """The mean of each group's rows. The groups are numbered from 0, with no gap."""
    sizes = groups.bincount()
    total = torch.zeros(len(sizes), rows.shape[1]).index_add_(0, groups, rows.contiguous())
    return total.div_(sizes[:, None])


def inner_holdout(labels: Tensor, groups: Tensor, share: float, seed: int) -> Tensor:
    """A mask of about `share` of each class's groups, which leaves every class some rows."""
    held = torch.zeros(len(labels), dtype=torch.bool)
    generator = seeded(seed)
    for label in labels.unique():
        own = groups[labels == label].unique()
        own = own[torch.randperm(len(own), generator=generator)]
        wider = held | torch.isin(groups, own[: max(1, round(share * len(own)))])
        if len(labels[~wider].unique()) == len(labels.unique()):
            held = wider
    return held


def has_classmates(labels: Tensor, groups: Tensor) -> Tensor:
    """A mask of the rows whose class also occurs in another group."""
    classes_by_group = torch.stack([labels, groups]).unique(dim=1)[0]
    return classes_by_group.bincount()[labels] > 1


def spread_over_classes(labels: Tensor, groups: Tensor, most: int) -> Tensor:
    """At most `most` rows, taking each class's specimens in turn."""
    if len(labels) <= most:
        return torch.arange(len(labels))
    turns = torch.empty(len(labels))
    for rows in members_of(labels):
        share = max(1, most // len(labels.unique()) // 4)  # so that no specimen fills a class
        place = torch.empty(len(rows))
        for rank, members in enumerate(members_of(groups[rows])):
            place[members] = rank + len(rows) * (torch.arange(len(members)) // share).float()
        turns[rows] = place.argsort(stable=True).argsort().float()
    return turns.argsort(stable=True)[:most].sort().values
