import numpy as np
import pytest
from PIL import Image, ImageDraw

from texture_app.data.demo import draw_window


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


@pytest.fixture(scope="session")
def draw_leaf():
    """A leaf of one of the demo's textures, with a petiole, on paper of any colour."""

    def draw(species, number, paper="white", breadth=None, side=240, mode="RGB"):
        rng = np.random.default_rng([species, number])
        along = np.linspace(0, 1, 80)
        half = (breadth or (0.5, 0.9, 0.3)[species % 3]) * rng.normal(1, 0.04) / 2
        edge = along + 1j * half * np.sin(np.pi * along**0.8)
        turn = 0.55 * side * np.exp(1j * rng.uniform(0, 7))
        blade, stalk = (
            ((points - 0.4) * turn + side * (0.5 + 0.5j)).view(float).tolist()
            for points in (np.r_[edge, edge[::-1].conj()], np.array([0.05, -0.3 + 0j]))
        )
        mask = Image.new("L", (side, side))
        ImageDraw.Draw(mask).polygon(blade, 255)
        ImageDraw.Draw(mask).line(stalk, 255, side // 80)
        sheet = Image.new("RGB", mask.size, paper)
        tile = draw_window(species, number, 0, min(side, 256))
        tissue = np.pad(tile, ((0, side - tile.width),) * 2 + ((0, 0),), "symmetric")
        sheet.paste(Image.fromarray(tissue), mask=mask)
        return sheet.convert(mode)

    return draw


@pytest.fixture
def herbarium_sheet():
    """A brown shoot of four leaves beside a printed label."""
    sheet = Image.new("RGB", (600, 860), (238, 232, 214))
    pen, along = ImageDraw.Draw(sheet), np.linspace(0, 1, 50)
    pen.line((290, 90, 300, 700), (95, 70, 40), 7)
    for y, side in [(170, 1), (280, -1), (400, 1), (510, -1)]:
        edge = 40 + 170 * along + 48j * np.sin(np.pi * along**0.8)
        blade = np.r_[edge, edge[::-1].conj()] * side * np.exp(-0.3j * side) + 295 + 1j * y
        pen.line((295, y, 295 + 60 * side, y - 18), (95, 70, 40), 4)
        pen.polygon(blade.view(float).tolist(), (108, 88, 48))
    pen.rectangle((350, 690, 585, 845), (250, 248, 240), "black")
    words = "HERBARIUM\nSynthetica exempli\nEdge of a wood, 320 m\n12 May 1931, no. 417\nDet. 1988"
    pen.multiline_text((362, 700), words, "black", font_size=20, spacing=7)
    return sheet
