"""How alike the species' textures are, as distances and as a tree. This is no phylogeny."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from texture_app.model.texture_model import TextureModel

CAPTION = "Likeness of texture, not a phylogeny"
METHOD = (
    "Distances are Euclidean, between the species' mean descriptions of their training images, in "
    "units of an image's typical distance from the mean of all. The tree joins them by average "
    "linkage (UPGMA)."
)


@dataclass(frozen=True, eq=False)
class Likeness:
    classes: tuple[str, ...]
    distances: np.ndarray  # (classes, classes)

    @classmethod
    def of(cls, classes: Sequence[str], distances: np.ndarray) -> "Likeness":
        """Without the classes that no model learnt beside all the others."""
        kept = np.arange(len(classes))
        while (gaps := np.isnan(distances[np.ix_(kept, kept)]).sum(1)).any():
            kept = np.delete(kept, gaps.argmax())
        return cls(tuple(classes[at] for at in kept.tolist()), distances[np.ix_(kept, kept)])

    @cached_property
    def linkage(self) -> np.ndarray:
        from scipy.cluster.hierarchy import linkage
        from scipy.spatial.distance import squareform

        return linkage(squareform(self.distances, checks=False), "average", optimal_ordering=True)

    def newick(self) -> str:
        """The path between two tips is as long as the distance at which they join."""
        nodes = [("'" + name.replace("'", "''") + "'", 0.0) for name in self.classes]
        for *children, distance, _ in self.linkage:
            joined = (nodes[int(child)] for child in children)
            branches = (f"{text}:{distance / 2 - height:.6f}" for text, height in joined)
            nodes.append((f"({','.join(branches)})", distance / 2))
        return f"{nodes[-1][0]};\n"


def species_distances(model: "TextureModel", classes: Sequence[str]) -> np.ndarray:
    """Between `classes`, with NaN for those that the model did not learn."""
    detector = model.detector
    originals = np.array([reference is not None for reference in detector.references])
    names = np.array(model.names, object)[detector.labels.numpy()]
    members = (names == np.array(classes, object)[:, None]) & originals
    means = _shares(members).astype(np.float32) @ detector.sketches.float().numpy()
    return _distances(means.astype(float) @ means.T, members.any(1))


def mean_distances(rounds: Sequence[np.ndarray]) -> np.ndarray:
    return np.ma.masked_invalid(rounds).mean(0).filled(np.nan)


def merged_distances(distances: np.ndarray, names: Sequence[str], sizes: np.ndarray) -> np.ndarray:
    """Between the distinct `names`, in order, of classes with so many images each."""
    learnt = ~np.isnan(distances.diagonal())
    members = (np.array(names, object) == np.array(sorted(set(names)), object)[:, None]) & learnt
    shares = _shares(members * sizes.clip(1))
    # Up to a shift, which no distance feels, -d²/2 is the inner product of two means.
    merged = _distances(shares @ (np.nan_to_num(distances) ** 2 / -2) @ shares.T, members.any(1))
    return np.where(members @ np.isnan(distances) @ members.T, np.nan, merged)


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(1, keepdims=True).clip(1)


def _distances(gram: np.ndarray, known: np.ndarray) -> np.ndarray:
    squares = gram.diagonal()[:, None] + gram.diagonal() - gram - gram.T
    return np.where(known[:, None] & known, np.sqrt(squares.clip(0)), np.nan)
