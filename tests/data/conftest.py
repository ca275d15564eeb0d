from itertools import count

import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def make_folder(tmp_path):
    """Writes a different small image under each of the names, and returns their folder."""
    seeds = count()

    def make(*names, size=(12, 8)):
        root = tmp_path / "folder"
        root.mkdir(exist_ok=True)
        for name in names:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            noise = np.random.default_rng(next(seeds)).integers(0, 256, (*size[::-1], 3), np.uint8)
            Image.fromarray(noise).save(root / name, "PNG")
        return root

    return make
