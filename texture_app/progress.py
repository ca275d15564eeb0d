"""How long work reports on itself, and how it is stopped."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from texture_app.errors import Cancelled

T = TypeVar("T")


@dataclass(frozen=True)
class Progress:
    """Calls `listener(stage, fraction of the whole job)`; raises `Cancelled` once `cancelled()`."""

    listener: Callable[[str, float], None] = lambda stage, fraction: None
    cancelled: Callable[[], bool] = lambda: False
    start: float = 0.0
    end: float = 1.0
    title: str = ""

    def __call__(self, stage: str, fraction: float = 0.0) -> None:
        self.check()
        self.listener(self.title + stage, self._overall(fraction))

    def check(self) -> None:
        if self.cancelled():
            raise Cancelled

    def part(self, start: float, end: float, title: str = "") -> "Progress":
        """The progress of a step that takes this work from `start` to `end`."""
        title = f"{self.title}{title}: " if title else self.title
        return replace(self, start=self._overall(start), end=self._overall(end), title=title)

    def share(self, index: int, count: int, title: str = "") -> "Progress":
        """The progress of one of `count` equal steps."""
        return self.part(index / count, (index + 1) / count, title)

    def each(self, items: Sequence[T], stage: str) -> Iterator[T]:
        for done, item in enumerate(items):
            self(stage, done / len(items))
            yield item

    def _overall(self, fraction: float) -> float:
        return self.start + fraction * (self.end - self.start)


SILENT = Progress()


class Pace:
    """The time left at the pace of recent work, which start-up does not count in."""

    def __init__(self) -> None:
        self._marks: deque[tuple[float, float]] = deque(maxlen=30)  # a second or more apart

    def note(self, fraction: float) -> None:
        now = time.monotonic()
        if fraction and (not self._marks or now - self._marks[-1][0] >= 1):
            self._marks.append((now, fraction))

    def seconds_left(self, fraction: float) -> float | None:
        if len(self._marks) < 3 or fraction <= self._marks[0][1]:
            return None
        since, start = self._marks[0]
        return (1 - fraction) * (time.monotonic() - since) / (fraction - start)
