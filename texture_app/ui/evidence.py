"""What the Classify tab shows for an answer: where the evidence lies, and the likest references."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from texture_app.data.samples import Sample
from texture_app.errors import UserError
from texture_app.model.prediction import Prediction
from texture_app.ui.files import LARGE, cached_thumbnail_url, thumbnail_url
from texture_app.ui.state import State
from texture_app.workspace import runs
from texture_app.workspace.batches import Batch
from texture_app.workspace.runs import Run

if TYPE_CHECKING:
    from texture_app.insight.explanation import Reference

_CANDIDATES = 3
_FOR, _AGAINST = (0, 114, 255), (255, 130, 0)
_MOST_OPAQUE = 215
_SUREST = 0.9999
_SMOOTHED = 96  # pixels


@dataclass(frozen=True)
class ShownReference:
    name: str
    small: str | None  # addresses; None where the image is not on this computer
    large: str | None


def evidence_for(
    answer: Prediction, batch: Batch, state: State, window: int | None, species: str | None
) -> dict[str, Any]:
    """The slow parts are None until the page has asked for the batch's explanation."""
    votes = answer.votes
    if window is None or window not in range(len(votes)):
        merit = [(vote.nearest == answer.nearest, vote.confidence or 0) for vote in votes]
        window = merit.index(max(merit))
    candidates = list(answer.probabilities)[:_CANDIDATES]
    species = species if species in candidates else candidates[0]
    values = {"window": window, "candidates": candidates, "species": species}
    if not ((shown := votes[window].window) and (found := batch.explanation(shown))):
        return values | {"layer": None, "references": None}
    references = {
        name: [_show_reference(r, batch.run, state.find(r.key)) for r in found.references[name]]
        for name in candidates
    }
    return values | {"layer": evidence_layer(found.evidence[species]), "references": references}


def evidence_layer(evidence: np.ndarray) -> Image.Image:
    """A layer to stretch over the image: blue speaks for the species, orange against."""
    # A sure answer is near 1 everywhere, so its regions are ranked against its strongest.
    strength = np.arctanh(evidence.clip(-_SUREST, _SUREST))
    cells = Image.fromarray((strength / max(1, abs(strength).max())).astype(np.float32))
    smooth = np.asarray(cells.resize((_SMOOTHED,) * 2, Image.Resampling.BICUBIC)).clip(-1, 1)
    colour = np.where(smooth[..., None] > 0, _FOR, _AGAINST)
    return Image.fromarray(np.dstack([colour, _MOST_OPAQUE * abs(smooth)]).astype(np.uint8))


def _show_reference(reference: "Reference", run: Run, open_now: Sample | None) -> ShownReference:
    sample = open_now or _tested(run.id).get(reference.key)
    if sample and sample.path.exists():
        return ShownReference(reference.name, thumbnail_url(sample), thumbnail_url(sample, LARGE))
    cached = cached_thumbnail_url(reference.key)
    return ShownReference(reference.name, cached, cached)


@lru_cache(maxsize=1)
def _tested(run_id: str) -> dict[str, Sample]:
    """Where a run's images were, for when another collection is open."""
    try:
        return {sample.key: sample for sample in runs.evaluation_of(run_id).samples}
    except UserError:  # an imported or untested model
        return {}
