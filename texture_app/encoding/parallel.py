"""Runs small tensor jobs side by side, one core each.

On small matrices this beats torch's own threading, and image decoding overlaps with the rest.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from typing import TypeVar

import torch

from texture_app.progress import SILENT, Progress

T = TypeVar("T")
R = TypeVar("R")

THREADS = torch.get_num_threads()
WORKERS = min(THREADS, 16)
_this_thread = threading.local()


def parallel_map(
    function: Callable[[T], R], items: Sequence[T], progress: Progress = SILENT, stage: str = ""
) -> Iterator[R]:
    """The results in order, with only a few computed ahead."""
    if len(items) == 1 or WORKERS == 1 or hasattr(_this_thread, "is_worker"):
        yield from map(function, progress.each(items, stage))
        return
    ahead = 2 * WORKERS
    pending: deque[Future[R]] = deque(_pool().submit(function, item) for item in items[:ahead])
    # What the caller does between results stays on one core too: its idle threads would spin.
    torch.set_num_threads(1)
    try:
        for index in progress.each(range(len(items)), stage):
            result = pending.popleft().result()
            if index + ahead < len(items):
                pending.append(_pool().submit(function, items[index + ahead]))
            yield result
    finally:
        torch.set_num_threads(THREADS)
        wait([future for future in pending if not future.cancel()])


@cache
def _pool() -> ThreadPoolExecutor:
    all_started = threading.Barrier(WORKERS)

    def start(_: int) -> None:
        _this_thread.is_worker = True
        torch.get_num_threads()  # torch sets a thread up on first use, which would undo the limit
        torch.set_num_threads(1)
        all_started.wait()

    pool = ThreadPoolExecutor(WORKERS, thread_name_prefix="texture-worker")
    try:
        list(pool.map(start, range(WORKERS)))
    except BaseException:
        all_started.abort()  # or the threads that did start would wait for ever
        raise
    torch.set_num_threads(THREADS)  # threads started later inherit the last value set
    return pool
