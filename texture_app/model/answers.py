"""What a model says of a page: a verdict for each leaf on it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from texture_app.data.samples import Sample
from texture_app.leaves.framing import Pictures
from texture_app.model.texture_model import Scores, TextureModel

COLUMNS = (
    *("file", "page", "leaf", "label", "confidence", "unknown", "specimen", "specimen_label"),
    *("specimen_confidence", "specimen_unknown", "notes", "error"),
)
UNCALIBRATED = "The confidence is uncalibrated, as no species had a second specimen in training."


@dataclass(frozen=True)
class Vote:
    window: Sample
    label: str
    confidence: float
    unknown: bool


@dataclass(frozen=True)
class Answer:
    """One image, page or leaf. Where `error` is set, there is no verdict."""

    file: str
    error: str | None = None
    sample: Sample | None = None  # the whole page
    leaf: int | None = None  # set where the page shows several
    probabilities: dict[str, float] = field(default_factory=dict)  # the likeliest class first
    novelty: float = 0.0
    votes: tuple[Vote, ...] = ()  # of the windows; one, if the image was used whole
    notes: tuple[str, ...] = ()
    specimen: str | None = None
    specimen_label: str | None = None  # the joint verdict of the specimen's images
    specimen_confidence: float | None = None
    specimen_unknown: bool | None = None

    @property
    def label(self) -> str | None:
        return next(iter(self.probabilities), None)

    @property
    def confidence(self) -> float:
        return next(iter(self.probabilities.values()), 0.0)

    @property
    def unknown(self) -> bool:
        return self.novelty > 0

    def row(self) -> dict[str, Any]:
        """The flat form that `classify` prints."""
        page = self.sample.page if self.sample else None
        place = {"file": self.file, "page": page, "leaf": self.leaf}
        verdict = {
            "label": self.label,
            "confidence": round(self.confidence, 4),
            "unknown": self.unknown,
            "specimen": self.specimen,
            "specimen_label": self.specimen_label,
            "specimen_confidence": self.specimen_confidence,
            "specimen_unknown": self.specimen_unknown,
            "notes": " ".join(self.notes) or None,
        }
        row = place | ({"error": self.error} if self.error else verdict)
        return {key: value for key, value in row.items() if value is not None}


def combine(log_probabilities: np.ndarray) -> np.ndarray:
    """One specimen's (images, classes) as probabilities. Its images are not independent
    witnesses, so their evidence is averaged and not added."""
    mean = log_probabilities.mean(0, dtype=np.float64)
    odds = np.exp(mean - mean.max())
    return odds / odds.sum()


def answers_for(
    model: TextureModel, page: Sample, framed: Pictures, scores: Scores, start: int
) -> list[Answer]:
    """`scores`, from row `start`, are those of the framed windows in order."""
    notes = framed.notes + (() if model.calibrated else (UNCALIBRATED,))
    answers = []
    for windows in framed.leaves:
        rows = slice(start, start := start + len(windows))
        logs, novelty = scores.log_probabilities[rows], scores.novelty[rows]
        votes = tuple(
            Vote(window, model.classes[row.argmax()], float(np.exp(row.max())), bool(strange > 0))
            for window, row, strange in zip(windows, logs, novelty, strict=True)
        )
        ranked = sorted(
            zip(model.classes, combine(logs).tolist(), strict=True), key=lambda p: -p[1]
        )
        leaf = windows[0].leaf if len(framed.leaves) > 1 else None
        answers.append(
            Answer(page.name, None, page, leaf, dict(ranked), float(novelty.mean()), votes, notes)
        )
    return answers


def with_specimen_verdict(answers: Sequence[Answer], specimen: str) -> list[Answer]:
    """The answers of one specimen's files, each with their joint verdict.

    Several leaves or pages in one file may be of any plants, so each of those speaks for itself.
    """

    def joined(group: Sequence[Answer], name: str) -> list[Answer]:
        classes = list(group[0].probabilities)
        logs = np.log([[max(a.probabilities[c], 1e-300) for c in classes] for a in group])
        joint = combine(logs)
        verdict: dict[str, Any] = {
            "specimen": name,
            "specimen_label": classes[joint.argmax()],
            "specimen_confidence": round(float(joint.max()), 4),
            "specimen_unknown": sum(answer.novelty for answer in group) > 0,
        }
        return [replace(answer, **verdict) for answer in group]

    def place(answer: Answer) -> str:
        page = answer.sample.page if answer.sample else None
        return (f" page {page}" if page else "") + (f" leaf {answer.leaf}" if answer.leaf else "")

    plain = [answer for answer in answers if not answer.error and not place(answer)]
    together = iter(joined(plain, specimen) if plain else [])
    return [
        a if a.error else joined([a], a.file + place(a))[0] if place(a) else next(together)
        for a in answers
    ]
