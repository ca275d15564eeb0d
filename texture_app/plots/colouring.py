"""Which mark each point of a map gets, for the page's canvas and for figures alike."""

import cmath
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from texture_app.plots.marks import COLOURS, INK, MUTED, WRONG

Outline = tuple[tuple[float, float], ...]


def _polygon(radii: Sequence[float], turn: float = 0.0) -> Outline:
    """Corners at equal angles from the top, with y upwards."""
    step = math.tau / len(radii)
    corners = (cmath.rect(r, math.pi / 2 + (at + turn) * step) for at, r in enumerate(radii))
    return tuple((round(corner.real, 3), round(corner.imag, 3)) for corner in corners)


_DOT, _CROSS = _polygon([1] * 16), _polygon([1.35, 1.35, 0.5] * 4, 1)
_SHAPES = (
    _DOT,
    _polygon([1.4] * 3),
    _polygon([1.2] * 4, 0.5),
    _polygon([1.4, 0.95] * 2),
    _polygon([1.35, 1.35, 0.5] * 4, -0.5),
    _polygon([1.4] * 3, 0.5),
    _polygon([1.5, 0.65] * 5),
    _CROSS,
)
_HUES = (*COLOURS, INK)
# Seven hues and eight shapes give 56 pairs before one comes round again; then hollow ones.
_PAIRS = len(_HUES) * len(_SHAPES)
_SCALE = ("#d55e00", "#e69f00", "#b5c25a", "#56b4e9", "#0060a0")  # from low to high
_CONFIDENCE_EDGES = (0.5, 0.7, 0.9, 0.99)
_CONFIDENCE_NAMES = ("Under 50%", "50 to 70%", "70 to 90%", "90 to 99%", "99% or more")
_MOST_UNRANGED = 12
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_DATE = re.compile(r"\d{4}-\d\d(-\d\d.*)?")


@dataclass(frozen=True)
class Group:
    """One entry of a legend."""

    name: str
    colour: str
    outline: Outline = _DOT
    hollow: bool = False


@dataclass(frozen=True, eq=False)
class Colouring:
    groups: tuple[Group, ...]  # in the legend's order; later ones are drawn on top
    codes: np.ndarray  # for each point, its place in `groups`
    named_on_map: bool = False


def by_name(names: Sequence[str | None], missing: str, known: Sequence[str] = ()) -> Colouring:
    """Giving two colourings the same `known` names gives each name the same mark in both."""
    ordered = dict.fromkeys([*known, *sorted({name for name in names if name is not None})])
    places = {name: place for place, name in enumerate(ordered)}
    groups = [
        Group(name, _HUES[at % len(_HUES)], _SHAPES[at % len(_SHAPES)], at // _PAIRS % 2 == 1)
        for name, at in places.items()
    ]
    codes = [None if name is None else places[name] for name in names]
    return _colouring(groups, codes, missing, named_on_map=True)


def by_mistake(right: Sequence[bool | None]) -> Colouring:
    groups = [Group("Named right", COLOURS[4]), Group("Named wrongly", WRONG, _CROSS)]
    codes = [None if hit is None else int(not hit) for hit in right]
    return _colouring(groups, codes, "Unlabelled or not tested")


def by_confidence(confidence: Sequence[float | None]) -> Colouring:
    levels = [None if c is None else int(np.digitize(c, _CONFIDENCE_EDGES)) for c in confidence]
    codes = [None if level is None else len(_CONFIDENCE_EDGES) - level for level in levels]
    return _colouring(_scale(_CONFIDENCE_NAMES)[::-1], codes, "No name given")


def by_column(cells: Sequence[str | None]) -> Colouring:
    """Many numbers or dates become ranges. Of very many names, the rarest share one mark."""
    cells = [cell or None for cell in cells]
    counts = Counter(cell for cell in cells if cell)
    if len(counts) > _MOST_UNRANGED:
        if all(map(_NUMBER.fullmatch, counts)):
            return _by_range(cells, sorted(counts, key=lambda n: float(n.replace(",", "."))))
        if all(map(_DATE.fullmatch, counts)):
            return _by_range(cells, sorted(counts))
    common = dict(counts.most_common(2 * _PAIRS))
    missing = "Blank" if len(common) == len(counts) else "Blank or rare"
    return by_name([cell if cell in common else None for cell in cells], missing)


def _by_range(cells: Sequence[str | None], ordered: Sequence[str]) -> Colouring:
    ranges = np.array_split(np.array(ordered), len(_SCALE))
    places = {value: place for place, values in enumerate(ranges) for value in values}
    groups = _scale([f"{values[0]} to {values[-1]}" for values in ranges])
    return _colouring(groups, [places.get(cell) for cell in cells], "Blank")


def _scale(names: Sequence[str]) -> list[Group]:
    return [Group(*parts) for parts in zip(names, _SCALE, _SHAPES[4::-1], strict=True)]


def _colouring(
    groups: Sequence[Group], codes: Sequence[int | None], missing: str, named_on_map: bool = False
) -> Colouring:
    """Without the groups that have no point. Points with no code come first, in grey."""
    used, places = np.unique([0 if c is None else c + 1 for c in codes], return_inverse=True)
    offered = (Group(missing, MUTED), *groups)
    return Colouring(tuple(offered[at] for at in used), places, named_on_map)
