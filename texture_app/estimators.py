"""The engine as scikit-learn estimators. They learn only from what they are given."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from texture_app import api
from texture_app.data.arguments import as_samples
from texture_app.data.depth import on_one_scale, on_scale, scales_of
from texture_app.data.samples import Collection
from texture_app.features.cache import FeatureCache
from texture_app.features.extraction import Extractor
from texture_app.insight.embedding import describe_all, embed_samples
from texture_app.leaves.framing import cutting_profile, frame, one_picture_each
from texture_app.model.inference import predict_pages
from texture_app.model.prediction import Prediction, join
from texture_app.progress import SILENT
from texture_app.recipes import Recipe, make_recipe


class _OnImages(BaseEstimator):
    def __init__(self, recipe: Recipe | str = "default", settings: Mapping[str, Any] | None = None):
        self.recipe = recipe
        self.settings = settings

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.string = False, True
        return tags


class TextureClassifier(ClassifierMixin, _OnImages):
    """Names images by their texture. Each `X` holds paths, PIL images or (height, width, 3) arrays.

    Args:
        recipe: A recipe, or its name.
        settings: Changes to the recipe, as `make_recipe` takes them.

    Attributes:
        classes_: The labels, in the order of `predict_proba`'s columns.
        model_: The fitted model, which can be saved and opened in the app.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn the label `y` of each image.

        Images that share a value of `groups` are one specimen, and are held out together when the
        confidence is calibrated.
        """
        samples, y = on_one_scale(as_samples(X)), column_or_1d(y, warn=True)
        check_consistent_length(samples, y, groups)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        specimens = range(len(y)) if groups is None else column_or_1d(groups)
        labelled = (
            replace(sample, label=str(label), specimen=str(specimen))
            for sample, label, specimen in zip(samples, y, specimens, strict=True)
        )
        recipe = make_recipe(self.recipe, self.settings)
        self.model_ = api.train(Collection(Path(), tuple(labelled)), recipe)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The nearest class of each image, even of one that `is_unknown`."""
        nearest = self.predict_proba(X).argmax(1)
        return self.classes_[nearest]

    def predict_proba(self, X: Any) -> np.ndarray:
        """(images, classes). The shares are even for an image that shows no leaf."""
        found, even = self._predictions(X), 1 / len(self.classes_)
        rows = [
            [one.probabilities.get(str(c), 0 if one.probabilities else even) for c in self.classes_]
            for one in found
        ]
        return np.array(rows).reshape(-1, len(self.classes_))

    def is_unknown(self, X: Any) -> np.ndarray:
        """True for each image that is unlike all of the classes, and that the app would refuse."""
        return np.array([one.unknown for one in self._predictions(X)], bool)

    def _predictions(self, X: Any) -> Sequence[Prediction]:
        check_is_fitted(self)
        pages = [(page, frame(page, self.model_.card.profile)) for page in as_samples(X)]
        return list(map(join, predict_pages(self.model_, pages, Extractor(FeatureCache()))))


class TextureEncoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _OnImages):
    """Turns paths, PIL images or (height, width, 3) arrays into vectors, with no labels.

    Args:
        recipe: A recipe, or its name.
        settings: Changes to the recipe, as `make_recipe` takes them.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the projections and Gaussians that describe images like these. `y` is not used."""
        pages, recipe = on_one_scale(as_samples(X)), make_recipe(self.recipe, self.settings)
        self.profile_ = replace(cutting_profile(pages, recipe), scales=scales_of(pages))
        samples = one_picture_each(pages, self.profile_)
        self.describer_, _ = describe_all(samples, recipe, SILENT)
        self._n_features_out = embed_samples(samples[:1], self.describer_, False, SILENT).shape[1]
        return self

    def transform(self, X: Any) -> np.ndarray:
        """(images, at most 2,048) in float32."""
        check_is_fitted(self)
        pages = [on_scale(page, self.profile_.scales) for page in as_samples(X)]
        samples = one_picture_each(pages, self.profile_)
        return embed_samples(samples, self.describer_, False, SILENT)
