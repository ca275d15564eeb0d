"""The open collection's likeness, measured once in the background, and the advice drawn from it."""

import threading
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from texture_app.data.samples import Sample
from texture_app.progress import Progress
from texture_app.ui.state import State
from texture_app.workspace.advice import Advice

if TYPE_CHECKING:
    from texture_app.insight.suggestions import Adviser

_JOB = "study"


class Study:
    def __init__(self, state: State) -> None:
        self._state = state
        self._adviser: Adviser | None = None
        self._advice: Advice | None = None
        self._begun: list[str] = []  # the images of the latest attempt
        self._lock = threading.Lock()

    @property
    def running(self) -> bool:
        return self._state.jobs.running(_JOB) is not None

    @property
    def advice(self) -> Advice:
        with self._lock:
            collection = self._state.require_collection()
            if not self._advice or self._advice.collection is not collection:
                self._adviser = self._adviser_for(collection.samples)
                self._advice = Advice(collection, self._adviser)
            return self._advice

    def begin_once(self) -> None:
        """Start, unless it was tried for these images: a cancelled study stays cancelled."""
        if self.advice.adviser or self._begun == _keys(self.advice.collection.samples):
            return
        if self.running:  # on the collection that was open before
            self._state.jobs.cancel(_JOB)
        else:
            self.begin()

    def begin(self) -> None:
        collection = self._state.require_collection()

        def work(progress: Progress) -> None:
            from texture_app import api
            from texture_app.insight.suggestions import Adviser

            adviser = Adviser(api.likeness(collection, progress=progress))
            with self._lock:
                self._adviser, self._advice = adviser, None

        with self._lock:
            if not self.running:
                self._begun = _keys(collection.samples)
                self._state.jobs.start(_JOB, "Studying the images", work)

    def _adviser_for(self, samples: tuple[Sample, ...]) -> "Adviser | None":
        if not self._adviser:
            return None
        likeness = self._adviser.likeness
        if _keys(likeness.samples) != _keys(samples):
            if self._begun == _keys(likeness.samples):
                self._begun = []
            return None
        if _places(likeness.samples) == _places(samples):
            return self._adviser
        return type(self._adviser)(replace(likeness, samples=samples))


@lru_cache(maxsize=1)
def study_of(state: State) -> Study:
    """The one that all tabs share."""
    return Study(state)


def _keys(samples: tuple[Sample, ...]) -> list[str]:
    return [sample.key for sample in samples]


def _places(samples: tuple[Sample, ...]) -> list[tuple[object, str]]:
    return [(sample.path, sample.specimen) for sample in samples]
