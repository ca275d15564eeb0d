import json
import math

import numpy as np
import pytest
from PIL import Image, ImageDraw

from texture_app.cli import main
from texture_app.errors import UserError
from texture_app.leaves.measures import IN_MILLIMETRES, measure_leaves

GREEN = (58, 108, 44)
# In millimetres, at ten pixels to each. An ellipse's perimeter is Ramanujan's.
SHAPES = {
    "disc": (math.pi * 15**2, 30, 30, math.pi * 30),
    "oval": (math.pi * 20 * 9, 40, 18, math.pi * (87 - math.sqrt(69 * 47))),
    "broad": (math.pi * 20 * 18, 40, 36, math.pi * (114 - math.sqrt(78 * 74))),
    "stalked": (math.pi * 20 * 9, 40, 18, math.pi * (87 - math.sqrt(69 * 47))),
    "strip": (36 * 14, 36, 14, 100),
}


def drawn(shape, degrees=0):
    _, length, width, _ = SHAPES[shape]
    circle = np.exp(2j * np.pi * np.linspace(0, 1, 400))
    if shape == "strip":
        circle = np.array([1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j])
    edge = 5 * (length * circle.real + 1j * width * circle.imag)
    image = Image.new("RGB", (2800, 2400), "white")
    pen, turn = ImageDraw.Draw(image), 4 * np.exp(1j * math.radians(degrees))
    pen.polygon((edge * turn + 1400 + 1200j).view(float).tolist(), GREEN)
    if shape == "stalked":
        pen.line((np.array([0, -310]) * turn + 1400 + 1200j).view(float).tolist(), GREEN, 28)
    return image.reduce(4)


@pytest.mark.parametrize(
    ("shape", "degrees"),
    [("disc", 0), ("oval", 35), ("broad", 10), ("stalked", 200), ("strip", 20)],
)
def test_drawn_shapes_measure_as_they_were_drawn(tmp_path, shape, degrees):
    drawn(shape, degrees).save(tmp_path / "shape.png", dpi=(254, 254))
    (row,) = measure_leaves(tmp_path)
    assert [row[column] for column in IN_MILLIMETRES] == pytest.approx(SHAPES[shape], rel=0.02)


def test_millimetres_need_a_resolution(tmp_path):
    drawn("oval").save(tmp_path / "oval.png")
    (plain,), (stated,) = measure_leaves(tmp_path), measure_leaves(tmp_path, dpi=127)
    assert "length_mm" not in plain and plain["length_px"] == pytest.approx(400, abs=4)
    assert stated["length_mm"] == pytest.approx(80, abs=1)
    with pytest.raises(UserError, match="above zero"):
        measure_leaves(tmp_path, dpi=0)


def test_the_command_gives_rows_and_masks_and_replaces_no_image(tmp_path, capsys):
    drawn("oval").save(tmp_path / "oval.png")
    Image.new("RGB", (300, 200), "white").save(tmp_path / "blank.png")
    (tmp_path / "broken.png").write_bytes(b"\x89PNG")
    for _ in range(2):  # the masks of the first run are no images to the second
        main(["leaves", str(tmp_path), "--masks", str(tmp_path / "masks"), "--json"])
        blank, broken, oval = json.loads(capsys.readouterr().out)
    assert "No leaf" in blank["error"] and broken["error"] and oval["leaf"] == 1
    mask = np.asarray(Image.open(tmp_path / "masks/oval.png"))
    assert mask.shape == (600, 700) and np.count_nonzero(mask) == oval["area_px"]
    assert not np.any(Image.open(tmp_path / "masks/blank.png"))
    with pytest.raises(UserError, match="your own files"):
        list(measure_leaves(tmp_path / "oval.png", masks=tmp_path))


def test_a_damaged_zip_does_not_stop_the_others(tmp_path):
    (damaged := tmp_path / "half.zip").write_bytes(b"PK\x03\x04")
    Image.new("RGB", (300, 400), "white").save(tmp_path / "paper.png")
    failed, read = measure_leaves(damaged, tmp_path / "paper.png")
    assert "damaged or incomplete zip" in failed["error"]
    assert read["file"].endswith("paper.png")
    with pytest.raises(UserError, match="damaged"):
        measure_leaves(damaged)
