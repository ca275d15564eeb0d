"""Carrying out a request once, however often the page sends it (`static/requests.js`)."""

import threading
from collections.abc import Callable
from typing import Any

_KEPT = 32
_WORKING = {"working": True}


class Replies:
    """The latest replies, by the id of their request."""

    def __init__(self) -> None:
        self._given: dict[str, dict[str, Any]] = {}
        self._working: set[str] = set()
        self._lock = threading.Lock()

    def once(self, request: str, answer: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """A repeat never waits for the first, as a browser has only six connections."""
        with self._lock:
            if request in self._given or request in self._working:
                return self._given.get(request, _WORKING)
            self._working.add(request)
        reply = answer()
        with self._lock:
            self._working.remove(request)
            self._given[request] = reply
            if len(self._given) > _KEPT:
                del self._given[next(iter(self._given))]
        return reply
