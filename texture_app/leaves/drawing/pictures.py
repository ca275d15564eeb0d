"""Whole drawn pictures, each with a map of what its pixels show."""

import io

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter

from texture_app.leaves.drawing import equipment, shapes, surfaces
from texture_app.leaves.drawing.shapes import Line, Shape
from texture_app.leaves.drawing.surfaces import Size, noise
from texture_app.leaves.patches import Kind

_SIDE = 320
_FINE = 2  # outlines are drawn this much larger, then shrunk, to smooth them


def draw_picture(seed: int) -> tuple[Image.Image, np.ndarray]:
    """A picture, and the `Kind` of each of its pixels. A seed always gives the same."""
    rng = np.random.default_rng(seed)
    scene = rng.choice(
        ["close", "one", "several", "sheet", "bare", "filled"],
        p=[0.22, 0.28, 0.13, 0.1, 0.09, 0.18],
    )
    oblong = 1 if scene == "close" else rng.uniform(1, 1.6)
    size = int(_SIDE / oblong**0.5), int(_SIDE * oblong**0.5)
    if scene != "sheet" and rng.random() < 0.5:
        size = size[::-1]
    if scene == "filled":
        canvas = _Canvas(rng, surfaces.close_up(rng, size), Kind.SURFACE)
        return canvas.photographed(), canvas.kinds

    canvas = _Canvas(rng, surfaces.ground(rng, size, scene == "sheet"), Kind.GROUND)
    canvas.soil()
    if rng.random() < (0.6 if scene == "sheet" else 0.2):
        canvas.show_table()
    if rng.random() < {"close": 0.25, "sheet": 1, "bare": 0.75}.get(scene, 0.5):
        canvas.lay_equipment(labels=int(rng.integers(2, 5)) if scene == "sheet" else 0)
    colour = surfaces.leaf_colour(rng, dried=scene == "sheet")
    if scene == "close":
        canvas.lay(shapes.leaf(rng), colour, rng.normal(0.5, 0.03, 2), rng.uniform(0.6, 1.05))
    elif scene == "one":
        length = np.exp(rng.uniform(np.log(0.1), 0))
        canvas.lay(shapes.leaf(rng), colour, rng.normal(0.5, 0.1, 2), length)
    elif scene == "several":
        across = int(rng.integers(2, 6))
        for cell in np.ndindex(across, across):
            if rng.random() < 0.65:
                own = colour if rng.random() < 0.6 else surfaces.leaf_colour(rng)
                centre = (np.array(cell) + rng.normal(0.5, 0.07, 2)) / across
                canvas.lay(shapes.leaf(rng), own, centre, rng.uniform(0.35, 1.05) / across)
    elif scene == "sheet":
        for _ in range(rng.integers(1, 3)):
            centre, turn = rng.normal(0.47, 0.08, 2), rng.normal(-np.pi / 2, 0.25)
            canvas.lay(shapes.plant(rng), colour, centre, rng.uniform(0.7, 1.2), turn)
    return canvas.photographed(), canvas.kinds


class _Canvas:
    def __init__(self, rng: Generator, pixels: np.ndarray, kind: Kind) -> None:
        self.rng = rng
        self.pixels = pixels.astype(np.float32)
        self.size: Size = pixels.shape[1], pixels.shape[0]
        self.kinds = np.full(pixels.shape[:2], kind, np.uint8)
        self.shadow = rng.uniform(0.1, 0.7) * (rng.random() < 0.6)
        self.shadow_offset = rng.normal(0, 0.03, 2)

    def soil(self) -> None:
        """Dust, stains and the shadow of a hand."""
        rng, marks = self.rng, Image.new("L", self.size)
        for centre in rng.uniform(0, self.size, (rng.choice([0, 0, 3, 15]), 2)):
            ImageDraw.Draw(marks).circle(
                centre.tolist(), rng.uniform(0.3, 2), int(rng.integers(200))
            )
        self.pixels *= 1 - np.asarray(marks)[..., None] / np.float32(255)
        if rng.random() < 0.3:
            edge = noise(rng, self.size, rng.uniform(90, 300)) * rng.uniform(1, 8)
            self.pixels *= 1 - rng.uniform(0.1, 0.5) * edge.clip(0, 1)

    def show_table(self) -> None:
        """What lies beyond the edges of the sheet."""
        rng, beyond = self.rng, Image.new("L", self.size, 255)
        inset = rng.uniform(-0.08, 0.13, 4) + rng.normal(0, rng.choice([0, 0.03]), (2, 4))
        (left, top, right, bottom), (left2, top2, right2, bottom2) = inset
        corners = [(left, top), (1 - right, top2), (1 - right2, 1 - bottom), (left2, 1 - bottom2)]
        ImageDraw.Draw(beyond).polygon((np.array(corners) * self.size).ravel().tolist(), 0)
        table = [surfaces.rough(rng, self.size), surfaces.any_colour(rng), np.full(3, 15)]
        self._cover(table[rng.integers(3)], beyond, Kind.EQUIPMENT)

    def lay_equipment(self, labels: int) -> None:
        rng = self.rng
        things = [equipment.ruler, equipment.chart, equipment.label, equipment.oddment]
        chosen = [things[at] for at in rng.choice(4, rng.integers(1, 4), p=[0.3, 0.35, 0.2, 0.15])]
        for draw in chosen + [equipment.label] * labels:
            long = draw in (equipment.ruler, equipment.chart)
            thing = draw(rng, int(_SIDE * (rng.uniform(0.3, 1) if long else rng.uniform(0.1, 0.4))))
            upright = long and rng.random() < 0.5
            tilt = 90 * upright + rng.normal(0, rng.choice([0, 1, 15], p=[0.5, 0.35, 0.15]))
            thing = thing.rotate(tilt, Image.Resampling.BILINEAR, expand=True)
            place = rng.random(2)
            place[int(not upright)] = rng.choice([0, 1]) + rng.normal(0, 0.06)
            layer = Image.new("RGBA", self.size)
            layer.paste(thing, tuple((place * np.subtract(self.size, thing.size)).astype(int)))
            kind = Kind.WRITING if draw is equipment.label else Kind.EQUIPMENT
            self._cover(np.asarray(layer)[..., :3], layer.getchannel("A"), kind)
            if kind == Kind.WRITING and (box := layer.getbbox()):
                self.kinds[box[1] : box[3], box[0] : box[2]] = kind

    def lay(
        self,
        shape: Shape,
        colour: np.ndarray,
        centre: np.ndarray,
        length: float,
        turn: float | None = None,
    ) -> None:
        """`centre` and `length` are shares of the picture."""
        rng = self.rng
        if turn is None:
            turn = rng.choice([rng.uniform(0, 7), rng.integers(4) * np.pi / 2 + rng.normal(0, 0.1)])
        shape = Shape().add(shape, 0, np.exp(1j * turn))
        points = np.stack([shape.points.real, shape.points.imag], 1)
        scale = length * _SIDE / np.ptp(points, axis=0).max()
        offset = centre * self.size - scale * (points.min(0) + points.max(0)) / 2
        shape = Shape().add(shape, complex(*offset), scale)

        mask = self._drawn(shape.blades, shape.stalks)
        if shape.blades and rng.random() < 0.15:  # holes
            eaten = noise(rng, self.size, rng.uniform(3, 12))[..., 0] > rng.uniform(1.2, 2)
            mask.paste(0, mask=Image.fromarray(eaten))
        reach = tuple(self.shadow_offset * scale)
        shadow = mask.rotate(0, translate=reach).filter(ImageFilter.GaussianBlur(rng.uniform(1, 7)))
        self.pixels *= 1 - np.float32(self.shadow / 255) * np.asarray(shadow)[..., None]

        pixels = surfaces.tissue(rng, self.size, colour)
        for lines, strength in ((shape.veins, rng.uniform(-0.4, 1)), (shape.stalks, rng.random())):
            lighter = np.asarray(self._drawn([], lines))[..., None] * np.float32(strength / 255)
            pixels += lighter * np.array([70, 55, 25], np.float32)
        self._cover(pixels, mask, Kind.LEAF)

    def photographed(self) -> Image.Image:
        """Under uneven, tinted light, with blur, noise and compression."""
        rng, pixels = self.rng, self.pixels
        if rng.random() < 0.65:
            pixels = pixels * (1 + rng.uniform(0, 0.16) * noise(rng, self.size, 400))
            pixels *= rng.uniform(0.6, 1.15) * rng.normal(1, 0.05, 3)
        pixels = pixels + rng.uniform(0, 3) * noise(rng, self.size, 1)
        image = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
        if rng.random() < 0.4:
            image = image.filter(ImageFilter.GaussianBlur(rng.uniform(0.4, 1.8)))
        if rng.random() < 0.07:
            image = image.convert("L")
        image.save(file := io.BytesIO(), "JPEG", quality=int(rng.integers(55, 98)))
        return Image.open(file).convert("RGB")

    def _drawn(self, polygons: list[np.ndarray], lines: list[Line]) -> Image.Image:
        mask = Image.new("L", (self.size[0] * _FINE, self.size[1] * _FINE))
        pen = ImageDraw.Draw(mask)
        for polygon in polygons:
            pen.polygon((_FINE * polygon).view(float).tolist(), 255)
        for line, width in lines:
            pen.line(
                (_FINE * line).view(float).tolist(), 255, max(1, round(_FINE * width)), "curve"
            )
        return mask.reduce(_FINE)

    def _cover(self, pixels: np.ndarray, mask: Image.Image, kind: Kind) -> None:
        share = np.asarray(mask)[..., None] / np.float32(255)
        self.pixels += share * (pixels - self.pixels)
        self.kinds[share[..., 0] > 0.4] = kind
