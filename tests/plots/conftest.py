import numpy as np
import pytest
from PIL import Image

from texture_app.data.samples import Sample
from texture_app.evaluation.results import Evaluation
from texture_app.recipes import make_recipe


@pytest.fixture
def evaluation_of(tmp_path):
    """Makes an evaluation with this confusion matrix. Later images are named more surely."""

    def make(classes, confusion, recipe="default"):
        path = tmp_path / "leaf.png"
        Image.new("RGB", (16, 12), "green").save(path)
        cells = np.repeat(np.arange(len(classes) ** 2), np.ravel(confusion))
        truth, answers = np.divmod(cells, len(classes))
        samples = tuple(
            Sample(
                path, f"{at}.png", f"{tmp_path.name}{at}", f"{k}/{at // 2}", (16, 12), classes[k]
            )
            for at, k in enumerate(truth)
        )
        sure = np.linspace(0.55, 0.99, len(samples))[:, None]
        chances = np.where(np.eye(len(classes))[answers], sure, (1 - sure) / (len(classes) - 1))
        rows = np.arange(len(samples))
        return Evaluation(
            make_recipe(recipe, {"seed": 41}),
            "Grouped five-fold",
            "Each specimen is tested once.",
            samples,
            tuple(classes),
            rows,
            0 * rows,
            np.log(chances),
            np.full(len(rows), -1.0),
            1.0,
            synthetic=True,
        )

    return make
