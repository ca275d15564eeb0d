"""Random leaves and plants as polygons and lines. A point is a complex number.

Each grows from 0 along the real axis, and is about 1 long.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

Line = tuple[np.ndarray, float]  # points, and a width
_ALONG = np.linspace(0, 1, 160)


@dataclass
class Shape:
    blades: list[np.ndarray] = field(default_factory=list)
    stalks: list[Line] = field(default_factory=list)
    veins: list[Line] = field(default_factory=list)

    def add(self, other: "Shape", at: complex = 0, times: complex = 1) -> "Shape":
        """Gains `other`, turned and scaled by `times`."""
        self.blades += [at + times * blade for blade in other.blades]
        self.stalks += [(at + times * line, abs(times) * width) for line, width in other.stalks]
        self.veins += [(at + times * line, abs(times) * width) for line, width in other.veins]
        return self

    @property
    def points(self) -> np.ndarray:
        return np.concatenate([*self.blades, *(line for line, _ in self.stalks)])


def simple(rng: Generator, breadth: float | None = None) -> Shape:
    """Linear to round, with an entire, toothed or lobed margin."""
    breadth = breadth or float(np.exp(rng.uniform(np.log(0.1), np.log(1.1))))
    half = _ALONG ** rng.uniform(0.35, 1.3) * (1 - _ALONG) ** rng.uniform(0.35, 1.3)
    half *= breadth / 2 / half.max()
    lobes = rng.uniform(0.15, 0.8) * (rng.random() < 0.3), rng.uniform(2.5, 8)
    teeth = rng.uniform(0.03, 0.14) * (rng.random() < 0.5), rng.uniform(8, 35)
    lean = rng.uniform(-0.5, 0.4) * (1 - _ALONG)  # backwards, it makes a heart's base
    sides = []
    for sign in (1, -1):
        edge = half * (
            1 - lobes[0] * np.abs(np.sin(np.pi * lobes[1] * _ALONG + rng.normal(0, 0.3)))
        )
        edge *= (1 - teeth[0] * (teeth[1] * _ALONG % 1)) * rng.normal(1, 0.06)
        sides.append((_ALONG + lean * edge + 1j * sign * edge)[::sign])
    bend = rng.normal(0, 0.12)
    starts = np.linspace(0.05, 0.8, rng.integers(4, 12))
    angle = rng.uniform(0.5, 1.2)
    veins = [(_ALONG[::8] + 0j, 0.012)] + [
        (start + _ALONG[::20] * breadth * np.exp(1j * sign * angle), 0.005)
        for start in starts
        for sign in (1, -1)
    ]
    return Shape([_bent(np.concatenate(sides), bend)], [], [(_bent(v, bend), w) for v, w in veins])


def palmate(rng: Generator) -> Shape:
    """Lobes or leaflets that spread from one point."""
    shape, breadth, spread = Shape(), rng.uniform(0.15, 0.75), rng.uniform(0.7, 2.3)
    lobe = simple(rng, breadth)
    for angle in np.linspace(-spread, spread, rng.choice([3, 5, 5, 7, 9])):
        length = (1 - 0.2 * abs(angle)) * rng.normal(0.8, 0.05)
        shape.add(lobe, 0, length * np.exp(1j * (angle + rng.normal(0, 0.07))))
    return shape


def fan(rng: Generator) -> Shape:
    angles = (2 * _ALONG - 1) * rng.uniform(0.6, 2.8)
    radius = 1 + 0.04 * np.sin(angles * rng.uniform(5, 25))
    radius -= rng.uniform(0, 0.5) * np.exp(-((angles / 0.08) ** 2))
    rim = 0.7 * radius * np.exp(1j * angles)
    return Shape([np.append(rim, 0)], [], [(np.array([0, end]), 0.004) for end in rim[::12]])


def piece(rng: Generator) -> Shape:
    """A disc, an oval or a strip, as is cut from a blade."""
    breadth = min(1, rng.uniform(0.15, 1.2))
    if rng.random() < 0.4:
        return Shape([np.array([0, 1, 1 + 1j * breadth, 1j * breadth])])
    circle = np.exp(2j * np.pi * _ALONG) / 2
    return Shape([circle.real + 1j * breadth * circle.imag])


def pinnate(rng: Generator, pairs: int | None = None, leaflet: Shape | None = None) -> Shape:
    pairs = pairs or int(rng.integers(1, 10))
    leaflet = leaflet or simple(rng, rng.uniform(0.2, 0.6))
    axis = _bent(_ALONG + 0j, rng.normal(0, 0.12))
    shape = Shape(stalks=[(axis[::8], rng.uniform(0.005, 0.016))])
    length, angle = rng.uniform(0.5, 0.9) / (pairs + 1) ** 0.55, rng.uniform(0.6, 1.5)
    for at in np.linspace(159, 30, pairs, endpoint=False).astype(int):
        for sign in (1, -1):
            turn = np.exp(1j * sign * (angle + rng.normal(0, 0.12)))
            shape.add(leaflet, axis[at], length * rng.normal(1, 0.1) * turn)
    return shape.add(leaflet, axis[-1], length)


def needles(rng: Generator) -> Shape:
    """One needle or blade of grass, or a bundle of them."""
    shape, width = Shape(), float(np.exp(rng.uniform(np.log(0.006), np.log(0.12))))
    for _ in range(1 if width > 0.03 else rng.integers(1, 6)):
        line = _bent(_ALONG[::8] + 0j, rng.normal(0, 0.12)) * np.exp(1j * rng.normal(0, 0.15))
        shape.stalks.append((line, width))
    return shape


def spray(rng: Generator) -> Shape:
    """A conifer's shoot, or a leaf that is divided twice."""
    if rng.random() < 0.5:
        return pinnate(rng, int(rng.integers(10, 30)), simple(rng, rng.uniform(0.07, 0.16)))
    return pinnate(rng, int(rng.integers(3, 7)), pinnate(rng, int(rng.integers(3, 7))))


def leaf(rng: Generator) -> Shape:
    if rng.random() < 0.09:
        return piece(rng)
    kinds: list[Callable[[Generator], Shape]] = [simple, palmate, fan, pinnate, needles, spray]
    shape = kinds[rng.choice(len(kinds), p=[0.45, 0.13, 0.05, 0.15, 0.12, 0.1])](rng)
    if shape.blades and rng.random() < 0.8:
        stalk = _bent(_ALONG[::16] + 0j, rng.normal(0, 0.25)) * -rng.uniform(0.05, 0.6)
        shape.stalks.append((stalk + 0.02, rng.uniform(0.008, 0.025)))
    return shape


def plant(rng: Generator) -> Shape:
    """A pressed shoot, with leaves along its stem."""
    stem = _bent(_ALONG + 0j, rng.normal(0, 0.15))
    shape, size = Shape(stalks=[(stem[::8], rng.uniform(0.004, 0.012))]), rng.uniform(0.07, 0.25)
    own = leaf(rng)
    for number in range(rng.integers(4, 16)):
        times = size * rng.uniform(0.5, 1.1) * np.exp(1j * (-1) ** number * rng.uniform(0.4, 1.9))
        at = stem[rng.integers(30, 160)]
        shape.stalks.append((np.array([at, at + 0.35 * times]), 0.004))
        shape.add(own, at + 0.35 * times, times)
    return shape


def _bent(points: np.ndarray, bend: float) -> np.ndarray:
    return points + 1j * bend * points.real**2
