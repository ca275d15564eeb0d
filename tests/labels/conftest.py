from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from texture_app.labels.labelled import name_leaves
from texture_app.workspace.collections import open_collection


class Desk:
    """What a botanist does with files, and sees in the app."""

    @staticmethod
    def draw(path, seed, keyword=None):
        path.parent.mkdir(parents=True, exist_ok=True)
        tags = PngImagePlugin.PngInfo()
        if keyword:
            tags.add_text("Keywords", keyword)
        pixels = np.random.default_rng(seed).integers(0, 256, (8, 8, 3), np.uint8)
        Image.fromarray(pixels).save(path, pnginfo=tags)

    def fill(self, folder, names, first_seed=0):
        for seed, name in enumerate(names, first_seed):
            self.draw(folder / name, seed)
        return folder

    @staticmethod
    def names(folder, **options):
        return {s.name: s.label for s in open_collection(folder, **options).samples}

    @staticmethod
    def cut(pages, name, *boxes):
        """The leaves of one scan, as the finder gives them."""
        (page,) = (sample for sample in pages.samples if sample.name == name)
        leaves = [
            replace(
                page,
                leaf=n,
                box=box,
                bounds=box,
                specimen=f"{name} leaf {n}" if boxes[1:] else name,
            )
            for n, box in enumerate(boxes, 1)
        ]
        return name_leaves(replace(pages, samples=tuple(leaves)))


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTURE_APP_HOME", str(tmp_path / "home"))
    return Desk()


@pytest.fixture
def scans(desk, tmp_path):
    """Five scans that nothing names: 1.png to 5.png."""
    return desk.fill(tmp_path / "2027", [f"{n}.png" for n in range(1, 6)])
