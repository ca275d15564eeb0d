"""What is left to label in a collection, and what the labels so far say about it."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from texture_app.data.samples import Collection, Sample
from texture_app.errors import UserError
from texture_app.labels.determinations import Determination, joint_determination
from texture_app.labels.labelled import conflicts, determinations
from texture_app.model.prediction import Prediction

if TYPE_CHECKING:
    from texture_app.insight.suggestions import Suggester, Suggestion, Suggestions
    from texture_app.insight.suspects import Suspect


@dataclass(frozen=True)
class Specimen:
    name: str
    samples: tuple[Sample, ...]

    @property
    def handle(self) -> str:
        """What a page calls it: the same name in another collection is another specimen."""
        return f"{self.samples[0].key}/{self.name}"

    @property
    def label(self) -> str | None:
        """The name that all of its images bear."""
        labels = {sample.label for sample in self.samples}
        return labels.pop() if len(labels) == 1 else None


class Worklist:
    """For one state of the labels. Without a suggester there is a queue, but no suggestion."""

    def __init__(self, collection: Collection, suggester: "Suggester | None" = None) -> None:
        self.collection, self.suggester = collection, suggester
        self._members = collection.specimens
        self._labels = [sample.label for sample in collection.samples]
        self.specimens = {
            name: Specimen(name, tuple(collection.samples[at] for at in members))
            for name, members in self._members.items()
        }
        self.unlabelled = list(dict.fromkeys(s.specimen for s in collection.samples if not s.label))

    def find(self, handle: str) -> Specimen:
        name = handle.partition("/")[2]
        if name not in self.specimens or self.specimens[name].handle != handle:
            raise UserError(f"{name} is not in the collection that is open now. Open its folder.")
        return self.specimens[name]

    @cached_property
    def species(self) -> dict[str, list[str]]:
        """The specimens of each species, in name order."""
        members: dict[str, dict[str, None]] = defaultdict(dict)
        for sample in self.collection.labelled:
            members[str(sample.label)][sample.specimen] = None
        return {label: list(members[label]) for label in sorted(members, key=str.casefold)}

    @cached_property
    def conflicts(self) -> dict[str, list[str]]:
        """The specimens whose images bear different labels, with those labels."""
        return conflicts(self.collection.samples)

    def determination(self, specimen: str) -> Determination:
        return joint_determination([self._determinations[at] for at in self._members[specimen]])

    @cached_property
    def _determinations(self) -> list[Determination]:
        return determinations(self.collection)

    @cached_property
    def suggestions(self) -> "Suggestions | None":
        return self.suggester.suggest(self._labels) if self.suggester and self.unlabelled else None

    @cached_property
    def suggested(self) -> dict[str, "Suggestion"]:
        return {one.specimen: one for one in self.suggestions.queue} if self.suggestions else {}

    def predictions(self) -> list[Prediction]:
        """The suggestions, for each image; an empty one where it has a name."""
        calibrated = self.suggestions and self.suggestions.calibrated
        basis = "suggestion from the labels so far" + ("" if calibrated else ", uncalibrated")
        found = {
            name: Prediction(dict(one.names), float(one.unfamiliar), basis=basis)
            for name, one in self.suggested.items()
        }
        joints = (found.get(sample.specimen, Prediction()) for sample in self.collection.samples)
        return [replace(joint, joint=joint) for joint in joints]

    @property
    def queue(self) -> list[str]:
        return list(self.suggested) or self.unlabelled

    def references(self, specimen: str, label: str, most: int = 3) -> list[Sample]:
        """Images of the species, from its other specimens that are likest this one."""
        others = [name for name in self.species.get(label, ()) if name != specimen]
        if self.suggester and others:
            others = self.suggester.look_alikes(specimen, others, most)
        return self.examples(others, label, most)

    def examples(self, specimens: list[str], label: str, most: int = 3) -> list[Sample]:
        """An image of each of the first specimens, before a second of any."""
        images = [
            (turn, sample)
            for name in specimens[:most]
            for turn, sample in enumerate(self.specimens[name].samples)
            if sample.label == label
        ]
        return [sample for _, sample in sorted(images, key=lambda pair: pair[0])[:most]]

    def look_alike_groups(self) -> list[list[Specimen]]:
        groups = self.suggester.groups_of(self.queue) if self.suggester else []
        return [[self.specimens[name] for name in group] for group in groups]

    def confident(self, least: float) -> list[tuple[str, float, Specimen]]:
        """Suggestions of at least that confidence, by species and then the surest first."""
        sure = [
            (*one.names[0], self.specimens[one.specimen])
            for one in self.suggested.values()
            if one.names and not one.unfamiliar and one.names[0][1] >= least
        ]
        return sorted(sure, key=lambda one: (one[0].casefold(), -one[1]))

    @cached_property
    def suspects(self) -> list["Suspect"]:
        if not self.suggester:
            return []
        from texture_app.insight.suspects import find_suspects

        return find_suspects(self.suggester.kernel, self._labels)
