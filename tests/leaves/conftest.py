import numpy as np
import pytest
from PIL import Image, ImageDraw


@pytest.fixture
def draw_scan():
    """Draws a sheet, and returns it with a map in which leaf n's pixels are n."""

    def draw(*leaves, paper=(246, 244, 240), tissue=(62, 112, 44), equipment=True):
        size = (800, 640)
        sheet, truth = Image.new("RGB", size, paper), Image.new("L", size)
        pen = ImageDraw.Draw(sheet)
        if equipment:
            pen.rectangle((20, 560, 560, 620), (196, 160, 92))  # a wooden ruler
            for x in range(30, 560, 10):
                pen.line((x, 560, x, 575), "black")
            patches = ["red", "yellow", (50, 130, 60), "blue", (120, 80, 40), "black"]
            for row, colour in enumerate(patches):
                pen.rectangle((720, 20 + 70 * row, 790, 90 + 70 * row), colour)
            pen.rectangle((600, 500, 780, 620), (240, 220, 110))  # a label
            pen.text((610, 530), "Acer no. 17", "black", font_size=26)
            pen.text((30, 520), "Collected 12 May", (40, 40, 90), font_size=28)
        along = np.linspace(-1, 1, 60)
        for number, (x, y, length, width, degrees) in enumerate(leaves, 1):
            edge = along * length / 2 + 1j * (1 - along**2) * width / 2
            edge = np.r_[edge, edge[::-1].conj()] * np.exp(1j * np.radians(degrees)) + x + 1j * y
            ImageDraw.Draw(truth).polygon([(point.real, point.imag) for point in edge], number)
        grain = np.random.default_rng(0).normal(0, 6, (*size[::-1], 1))
        blade = Image.fromarray((tissue + grain).clip(0, 255).astype(np.uint8))
        sheet.paste(blade, mask=truth.point(lambda number: 255 * bool(number)))
        return sheet, np.array(truth)

    return draw
