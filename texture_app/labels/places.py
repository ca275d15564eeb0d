"""Knowing a leaf again by where it lies on its page. Unlike its number, that outlives a new cut."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from texture_app.data.samples import Box, Sample

Place = tuple[str, int | None]  # a file's name and a page
_OVERLAPPING = 0.5  # of the smaller box, shared


def leaves_by_page(samples: Iterable[Sample]) -> dict[Place, dict[int | None, Box]]:
    """Where each leaf lies, by its number. Whole pages have none."""
    pages: dict[Place, dict[int | None, Box]] = defaultdict(dict)
    for sample in samples:
        if a := sample.bounds or sample.box:
            leaves = pages[sample.name, sample.page]
            b = leaves.get(sample.leaf, a)
            leaves[sample.leaf] = min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])
    return dict(pages)


def same_leaves(now: Collection[Box], earlier: Collection[Box]) -> dict[Box, Box]:
    """The earlier box of each leaf that has one. The best fits go first, and none serves twice."""
    if all(box in earlier for box in now):
        return {box: box for box in now}
    pairs = [(a, b) for a in now for b in earlier if overlapping(a, b)]
    same: dict[Box, Box] = {}
    for a, b in sorted(pairs, key=lambda pair: fit(*pair), reverse=True):
        if a not in same and b not in same.values():
            same[a] = b
    return same


def overlapping(a: Box, b: Box) -> bool:
    return _shared(a, b) >= _OVERLAPPING * min(_shared(a, a), _shared(b, b))


def fit(a: Box, b: Box) -> float:
    """The area that two boxes share, as a part of the larger."""
    return _shared(a, b) / max(_shared(a, a), _shared(b, b), 1)


def _shared(a: Box, b: Box) -> int:
    width, height = min(a[2], b[2]) - max(a[0], b[0]), min(a[3], b[3]) - max(a[1], b[1])
    return max(width, 0) * max(height, 0)
