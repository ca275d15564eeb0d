"""The open collection's kernel, measured once in the background, and the worklist drawn from it."""

import threading
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from texture_app.data.samples import Sample
from texture_app.progress import Progress
from texture_app.ui.state import State
from texture_app.workspace.worklist import Worklist

if TYPE_CHECKING:
    from texture_app.insight.suggestions import Suggester

_JOB = "study"


class SuggestionJob:
    def __init__(self, state: State) -> None:
        self._state = state
        self._suggester: Suggester | None = None
        self._worklist: Worklist | None = None
        self._begun: list[str] = []  # the images of the latest attempt
        self._lock = threading.Lock()

    @property
    def running(self) -> bool:
        return self._state.jobs.running(_JOB) is not None

    @property
    def worklist(self) -> Worklist:
        with self._lock:
            collection = self._state.require_collection()
            if not self._worklist or self._worklist.collection is not collection:
                self._suggester = self._suggester_for(collection.samples)
                self._worklist = Worklist(collection, self._suggester)
            return self._worklist

    def begin_once(self) -> None:
        """Start, unless it was tried for these images: a cancelled study stays cancelled."""
        if self.worklist.suggester or self._begun == _keys(self.worklist.collection.samples):
            return
        if self.running:  # on the collection that was open before
            self._state.jobs.cancel(_JOB)
        else:
            self.begin()

    def begin(self) -> None:
        def work(progress: Progress) -> None:
            from texture_app import api
            from texture_app.insight.suggestions import Suggester

            collection = self._state.require_collection()
            self._begun = _keys(collection.samples)
            suggester = Suggester(api.image_kernel(collection, progress=progress.part(0, 0.95)))
            with self._lock:
                self._suggester, self._worklist = suggester, None
            self._state.changed()  # suggestions do not wait for what only Review needs
            suggester.kernel.twins.among(suggester.kernel.samples, progress.part(0.95, 1))

        with self._lock:
            if not self.running:
                self._begun = _keys(self._state.require_collection().samples)
                self._state.jobs.start(_JOB, "Studying the images", work)

    def _suggester_for(self, samples: tuple[Sample, ...]) -> "Suggester | None":
        if not self._suggester:
            return None
        kernel = self._suggester.kernel
        if _keys(kernel.samples) != _keys(samples):
            if self._begun == _keys(kernel.samples):
                self._begun = []
            return None
        if _places(kernel.samples) == _places(samples):
            return self._suggester
        return type(self._suggester)(replace(kernel, samples=samples))


@lru_cache(maxsize=1)
def suggestion_job(state: State) -> SuggestionJob:
    """The one that all tabs share."""
    return SuggestionJob(state)


def _keys(samples: tuple[Sample, ...]) -> list[str]:
    return [sample.key for sample in samples]


def _places(samples: tuple[Sample, ...]) -> list[tuple[object, str]]:
    return [(sample.path, sample.specimen) for sample in samples]
