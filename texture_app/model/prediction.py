"""What a model says of a window, a leaf, a page or a specimen, and how such verdicts are joined."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from texture_app.data.samples import Sample
from texture_app.labels.botanical import genus_of

VERDICT = ("label", "confidence", "unknown", "nearest")
RUNNERS_UP = ("second", "second_confidence", "third", "third_confidence")
COLUMNS = (
    *("file", "page", "leaf", *VERDICT, *RUNNERS_UP, "sure_genus"),
    *("specimen", *(f"specimen_{key}" for key in VERDICT), "reason", "notes", "error"),
)
SURE = 0.8  # a confidence below this is shown as doubtful
_SURE_OF_GENUS = 0.9
_LEAST_LISTED = 0.01  # with less, the listed species are only the least unlike
UNCALIBRATED = "The confidence is uncalibrated, as no species had a second specimen in training."


@dataclass(frozen=True, repr=False)
class Prediction:
    """A verdict. A refused image has no `label` and no `confidence`, only a `nearest` class."""

    # The likeliest class first; empty where there was no leaf, or an `error`.
    probabilities: dict[str, float] = field(default_factory=dict)
    novelty: float = 0.0  # above zero, the model abstains
    file: str = ""
    error: str | None = None
    sample: Sample | None = None  # the whole page
    leaf: int | None = None  # set where the page shows several
    votes: tuple["Prediction", ...] = ()  # of the windows; one, if the image was used whole
    window: Sample | None = None  # what a vote was cast on
    notes: tuple[str, ...] = ()
    reason: str | None = None  # why a leaf was refused: another way of scanning, or of species
    on_plant: bool = False  # a leaf of a herbarium sheet, which shares the sheet's verdict
    specimen: str | None = None
    joint: "Prediction | None" = None  # of all the specimen's images
    basis: str = "model"  # what made it, in words
    margin: float = 0.0  # what its novelty would gain, if very many such images agreed on it

    @classmethod
    def of(
        cls, classes: Iterable[str], probabilities: Iterable[float], novelty: float, **details: Any
    ) -> "Prediction":
        """The probabilities of classes that share a name are added."""
        shares: dict[str, float] = defaultdict(float)
        for name, probability in zip(classes, probabilities, strict=True):
            shares[name] += float(probability)
        return cls(dict(sorted(shares.items(), key=lambda p: -p[1])), float(novelty), **details)

    @property
    def unknown(self) -> bool:
        return not self.error and (self.novelty > 0 or not self.probabilities)

    @property
    def nearest(self) -> str | None:
        return next(iter(self.probabilities), None)

    @property
    def label(self) -> str | None:
        return None if self.unknown else self.nearest

    @property
    def confidence(self) -> float | None:
        return None if self.label is None else self.probabilities[self.label]

    @property
    def sure_genus(self) -> str | None:
        """The genus, where the species is in doubt and the genus is not."""
        if not (
            self.label and self.probabilities[self.label] < SURE and (genus := genus_of(self.label))
        ):
            return None
        share = sum(p for name, p in self.probabilities.items() if genus_of(name) == genus)
        return genus if share >= _SURE_OF_GENUS else None

    @property
    def specimen_label(self) -> str | None:
        return self.joint.label if self.joint else None

    @property
    def specimen_confidence(self) -> float | None:
        return self.joint.confidence if self.joint else None

    @property
    def specimen_unknown(self) -> bool | None:
        return self.joint.unknown if self.joint else None

    def renamed(self, names: Mapping[str, str]) -> "Prediction":
        """With these new names for classes, some of which may thereby merge."""
        if not names:
            return self
        classes = (names.get(name, name) for name in self.probabilities)
        return replace(
            self,
            probabilities=Prediction.of(classes, self.probabilities.values(), 0).probabilities,
            votes=tuple(vote.renamed(names) for vote in self.votes),
            joint=self.joint and self.joint.renamed(names),
        )

    def limited_to(self, species: Collection[str]) -> "Prediction":
        """Among these alone, such as those that grow at a site. No limit if there are none."""
        if not (species and self.probabilities):
            return self
        listed = {name: p for name, p in self.probabilities.items() if name in species}
        total, notes = sum(listed.values()), self.notes
        if self.label and self.label not in species:
            notes += (f"It looks more like {self.label}, which is not among the chosen species.",)
        return replace(
            self,
            probabilities={
                name: p / total if total else 1 / len(listed) for name, p in listed.items()
            },
            novelty=self.novelty if total >= _LEAST_LISTED else max(self.novelty, 1),
            votes=tuple(vote.limited_to(species) for vote in self.votes),
            joint=self.joint and self.joint.limited_to(species),
            notes=notes,
        )

    def verdict(self) -> dict[str, Any]:
        """The cells `VERDICT` and `RUNNERS_UP` of any table."""
        ranked = [(name, round(share, 4)) for name, share in list(self.probabilities.items())[:3]]
        shown = [(name, None if self.unknown else share) for name, share in ranked]
        best, second, third = (*shown, *[(None, None)] * 3)[:3]
        cells = self.label, best[1], self.unknown, self.nearest, *second, *third
        return dict(zip(VERDICT + RUNNERS_UP, cells, strict=True))

    def row(self) -> dict[str, Any]:
        """The flat form that `classify` prints."""
        place = {"file": self.file, "page": self.sample and self.sample.page, "leaf": self.leaf}
        row: dict[str, Any] = {key: value for key, value in place.items() if value is not None}
        if self.error:
            return row | {"error": self.error}
        row |= self.verdict() | ({"sure_genus": self.sure_genus} if self.sure_genus else {})
        if self.joint:
            joint = self.joint.verdict()
            row |= {"specimen": self.specimen} | {f"specimen_{key}": joint[key] for key in VERDICT}
        row |= {"reason": self.reason} if self.reason else {}
        return row | ({"notes": " ".join(self.notes)} if self.notes else {})

    def __repr__(self) -> str:
        said = (
            f"{self.label}, {self.confidence:.0%}"
            if self.label
            else f"unknown, nearest {self.nearest}"
        )
        return f"<Prediction {self.file}{self.place}: {self.error or said}>"

    @property
    def place(self) -> str:
        """Where in its file it lies, if that holds several pages or leaves."""
        page = self.sample and self.sample.page
        return (f" page {page}" if page else "") + (f" leaf {self.leaf}" if self.leaf else "")


def combine(log_probabilities: np.ndarray) -> np.ndarray:
    """One specimen's (images, classes) as probabilities. Its images are not independent
    witnesses, so their evidence is averaged and not added."""
    mean = log_probabilities.mean(0, dtype=np.float64)
    odds = np.exp(mean - mean.max())
    return odds / odds.sum()


def merge_classes(log_probabilities: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """(n, classes) to a column for each of their `names`, in name order."""
    merged, columns = np.unique(np.array(names, object), return_inverse=True)
    starts = np.searchsorted(np.sort(columns), np.arange(len(merged)))
    return np.logaddexp.reduceat(log_probabilities[:, columns.argsort()], starts, axis=1)


def join(witnesses: Sequence[Prediction], **details: Any) -> Prediction:
    """One verdict from several on the same plant. Those that saw no leaf have no say."""
    if not (seeing := [one for one in witnesses if one.probabilities]):
        return Prediction(**details)
    classes = list(seeing[0].probabilities)
    shares = np.array([[one.probabilities[name] for name in classes] for one in seeing])
    margin = sum(one.margin for one in seeing) / len(seeing)
    novelty = joint_novelty([one.novelty for one in seeing], margin)
    joint = combine(np.log(shares.clip(1e-300)))
    return Prediction.of(classes, joint, novelty, margin=margin / len(seeing), **details)


def joint_novelty(novelties: Sequence[float], margin: float) -> float:
    """A mean varies less than one image does, so its limit lies lower, by up to the `margin`."""
    return sum(novelties) / len(novelties) + margin * (1 - 1 / len(novelties))


def with_joint_verdicts(answers: Sequence[Prediction]) -> list[Prediction]:
    """Each answer with the verdict of all that share its page's specimen.

    Several leaves or pages in one file may be of any plants, so each of those speaks for itself,
    unless they are those of one herbarium sheet.
    """
    specimens = []
    for one in answers:
        place = replace(one, leaf=None).place if one.on_plant else one.place
        specimens.append(
            (one.file + place if place else one.sample.specimen) if one.sample else None
        )
    members = defaultdict(list)
    for specimen, answer in zip(specimens, answers, strict=True):
        members[specimen].append(answer)
    joints = {specimen: join(own) for specimen, own in members.items() if specimen}
    return [
        replace(answer, specimen=specimen, joint=joints[specimen]) if specimen else answer
        for specimen, answer in zip(specimens, answers, strict=True)
    ]
