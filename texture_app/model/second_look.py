"""A doubtful image may only be scanned otherwise, so it is shown again, turned and rescaled."""

import math
from collections.abc import Callable, Sequence
from statistics import median

import torch
from torch import Tensor

from texture_app.data.samples import Sample
from texture_app.features.augmentation import Look, View

# Each guess counts if it is this much less novel than the first look. Look-alikes may differ in
# scale alone, so a rescaled image that merely seems familiar proves little.
LOOKS = {Look(transposed=True): 0.6, Look(zoom=1.3): 1.2, Look(zoom=0.8): 1.2}
CLOSE_SCORES = 0.2  # between the two best classes
HANDICAP = 0.3  # on a later look's novelty, as the best of several would let more strangers pass
SAME_SCALE, MOST_ZOOM = 1.1, 4.0

# For some views, rows of: the novelty, the allowance that was taken off it, the class scores.
Judge = Callable[[Sequence[View]], Tensor]


def look_again(
    samples: Sequence[Sample], first: Tensor, inches: float | None, judge: Judge
) -> Tensor:
    """`first` with the rows of doubtful images, and of those at another scale, reconsidered."""
    best = first[:, 2:].topk(2).values
    unsure = (first[:, 0] > 0) | (best[:, 0] - best[:, 1] < CLOSE_SCORES)
    doubtful = (unsure & (first[:, 0] + first[:, 1] > 0)).tolist()
    looks = [_looks(s, inches, doubt) for s, doubt in zip(samples, doubtful, strict=True)]
    views = [View(s, look=look) for s, own in zip(samples, looks, strict=True) for look in own]
    if not views:
        return first
    table = first.clone()
    for at, found in enumerate(judge(views).split([len(own) for own in looks])):
        before, after = first[at, :2].sum(), found[:, :2].sum(1)
        counts = after < before - torch.tensor([LOOKS.get(look, 0) for look in looks[at]])
        if counts.any():
            # A guessed scale gets no more say than the first look.
            guessed = torch.tensor([look in LOOKS and look.zoom != 1 for look in looks[at]])
            strangeness = torch.cat([before[None], after.where(~guessed, before)[counts]])
            rows = torch.cat([first[at, None], found[counts]])
            table[at, 2:] = (-strangeness).softmax(0) @ rows[:, 2:]
            table[at, 0] = first[at, 0].minimum(after[counts].min() + HANDICAP)
    return table


def usual_inches(samples: Sequence[Sample]) -> float | None:
    """How much of the plant the pictures show, from side to side, if most of them say."""
    known = [inches for sample in samples if (inches := _inches(sample))]
    return median(known) if 2 * len(known) > len(samples) else None


def _inches(sample: Sample) -> float | None:
    if not sample.dpi or sample.outline:
        return None
    left, top, right, bottom = sample.box or (0, 0, *sample.size)
    return math.sqrt((right - left) * (bottom - top)) / sample.dpi


def _looks(sample: Sample, inches: float | None, doubtful: bool) -> tuple[Look, ...]:
    """The training scale is one look among others, as files often state a false resolution."""
    if sample.outline:  # a cut-out is already upright and of one size
        return ()
    own = _inches(sample)
    zoom = own / inches if own and inches else 1.0
    rescaled = SAME_SCALE < max(zoom, 1 / zoom) <= MOST_ZOOM
    return (Look(zoom=round(zoom, 2)),) * rescaled + tuple(LOOKS) * doubtful
