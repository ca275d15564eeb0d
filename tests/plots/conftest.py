from itertools import product

import numpy as np
import pytest
from PIL import Image

from texture_app.data.contents import file_digest
from texture_app.data.samples import Sample
from texture_app.evaluation.results import Evaluation
from texture_app.recipes import make_recipe

shades = product(range(256), repeat=2)  # no two tests share a cached thumbnail


@pytest.fixture
def evaluation_of(tmp_path):
    """Makes an evaluation with this confusion matrix. Later images are named more surely."""

    def make(classes, confusion, recipe="default"):
        cells = np.repeat(np.arange(len(classes) ** 2), np.ravel(confusion))
        truth, answers = np.divmod(cells, len(classes))
        samples = []
        for at, k in enumerate(truth):
            Image.new("RGB", (16, 12), (at, *next(shades))).save(path := tmp_path / f"{at}.png")
            digest, specimen = file_digest(path), f"{k}/{at // 2}"
            samples.append(Sample(path, path.name, digest, specimen, (16, 12), classes[k]))
        sure = np.linspace(0.55, 0.99, len(samples))[:, None]
        chances = np.where(np.eye(len(classes))[answers], sure, (1 - sure) / (len(classes) - 1))
        rows = np.arange(len(samples))
        return Evaluation(
            make_recipe(recipe, {"seed": 41}),
            "Grouped five-fold",
            "Each specimen is tested once.",
            tuple(samples),
            tuple(classes),
            rows,
            0 * rows,
            np.log(chances),
            np.full(len(rows), -1.0),
            1.0,
            synthetic=True,
        )

    return make
