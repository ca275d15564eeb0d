"""What lies beside leaves: rulers, colour charts, labels, writing and odd objects."""

import string

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from texture_app.leaves.drawing.surfaces import any_colour, noise

_INKS = [(0, 0, 0), (40, 40, 45), (30, 40, 120), (110, 100, 90), (150, 40, 40)]


def ruler(rng: Generator, length: int) -> Image.Image:
    height = max(8, int(length * rng.uniform(0.06, 0.2)))
    body = [(240, 240, 235), (200, 165, 100), (150, 150, 155), (20, 20, 20), _rgb(any_colour(rng))]
    colour = body[rng.integers(len(body))]
    image = Image.new("RGBA", (length, height), colour)
    pen, ink, step = (
        ImageDraw.Draw(image),
        "black" if sum(colour) > 250 else "white",
        rng.uniform(2, 6),
    )
    for number, x in enumerate(np.arange(3, length, step)):
        pen.line((x, 0, x, height * (0.25 if number % 5 else 0.45)), ink)
        if not number % 10:
            pen.text((x, height / 2), str(number // 10), ink, font_size=max(5, height // 3))
    return image


def chart(rng: Generator, length: int) -> Image.Image:
    """Patches of colour or steps of grey, which may be in deep shade."""
    rows, columns = int(rng.choice([1, 2, 2, 4])), int(rng.integers(6, 16))
    side = max(3, length // columns)
    grey, gap = rng.random() < 0.35, int(rng.integers(3))
    light = rng.choice([1, 1, rng.uniform(0.1, 0.5)])
    tall = int(side * rng.uniform(1, 2.5 if rows == 1 else 1))
    image = Image.new("RGBA", (side * columns, tall * rows), (20, 20, 20))
    for row, column in np.ndindex(rows, columns):
        colour = np.full(3, 255 * column / columns) if grey else any_colour(rng)
        box = column * side + gap, row * tall + gap, (column + 1) * side, (row + 1) * tall
        image.paste(_rgb(light * colour), box)
    return image


def label(rng: Generator, length: int) -> Image.Image:
    """Print, handwriting or a bar code, on a slip or straight on the sheet."""
    size = length, max(12, int(length * rng.uniform(0.25, 0.75)))
    slip = _rgb(rng.uniform(215, 255) * np.array([1, rng.uniform(0.93, 1), rng.uniform(0.72, 1)]))
    image = Image.new("RGBA", size, (*slip, 255 * (rng.random() < 0.7)))
    pen, ink = ImageDraw.Draw(image), _INKS[rng.integers(len(_INKS))]
    if rng.random() < 0.3:
        pen.rectangle((1, 1, size[0] - 2, size[1] - 2), outline=ink)
    height = max(4, int(size[1] / rng.uniform(2, 11)))
    for y in range(2, size[1] - height, int(height * 1.3)):
        kind = rng.random()
        if kind < 0.65:
            letters = rng.choice(list(string.ascii_letters + "0123      "), rng.integers(8, 50))
            pen.text((rng.uniform(2, 12), y), "".join(letters), ink, font_size=height)
        elif kind < 0.92:
            x = np.arange(4, length * rng.uniform(0.5, 1), height / 5)
            points = np.stack([x, np.full_like(x, y + height / 2)], 1)
            pen.line((points + rng.normal(0, height / 4, points.shape)).ravel().tolist(), ink)
        else:
            for x in rng.uniform(4, length - 4, length // 4):
                pen.line((x, y, x, y + height), "black")
    return image


def oddment(rng: Generator, length: int) -> Image.Image:
    """A coin, a card, a clip or a strip of tape."""
    size = (
        length,
        length if (is_round := rng.random() < 0.4) else int(length * rng.uniform(0.15, 1)) + 1,
    )
    colour = np.full(3, rng.uniform(60, 250))
    if rng.random() < 0.5:  # of no leaf's colour
        colour = np.sort(any_colour(rng))[[0, 1, 2] if rng.random() < 0.7 else [1, 0, 2]]
    pixels = colour * (1 + rng.uniform(0, 0.1) * noise(rng, size, rng.uniform(3, 30)))
    image = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
    mask = Image.new("L", size)
    ImageDraw.Draw(mask).rounded_rectangle((0, 0, *size), length / 2 * is_round, 255)
    image.putalpha(mask)
    return image


def _rgb(colour: np.ndarray) -> tuple[int, ...]:
    return tuple(int(level) for level in colour.clip(0, 255))
