"""Probing many files, and remembering the results so that none is decoded twice."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from texture_app.cache import Cache
from texture_app.data.images import UnreadableImage, file_digest, probe
from texture_app.data.samples import Sample, Skipped
from texture_app.progress import Progress

_KEPT_BYTES = 10**9
_HASHED_WHOLE_BELOW = 8 * 2**20
_SAMPLED_BLOCKS, _BLOCK = 64, 4096
_BATCH_FILES, _BATCH_BYTES = 64, 4 * 2**20
_THREADS = 2  # each may hold a whole scan

_Pages = list[list[Any]]  # digest, width, height, dpi, grey, page


def probe_files(
    root: Path, files: Mapping[Path, str], progress: Progress
) -> tuple[list[Sample], list[Skipped]]:
    """Unlabelled samples for the readable files of `{path: name}`, and reasons for the others."""
    cache = Cache("catalogues", _KEPT_BYTES)
    known: dict[str, _Pages] = json.loads(cache.get(folder=root) or "{}")
    current: dict[str, _Pages] = {}

    def look(path: Path) -> list[Sample] | Skipped:
        name = files[path]
        mark = _fingerprint(path)
        if mark in known:
            current[mark] = known[mark]
            return [
                Sample(path, name, digest, name, (width, height), None, dpi, grey, page)
                for digest, width, height, dpi, grey, page in known[mark]
            ]
        try:
            pages = probe(path, name)
        except UnreadableImage as error:
            return Skipped(name, error.reason)
        if mark:
            current[mark] = [[s.digest, *s.size, s.dpi, s.grey, s.page] for s in pages]
        return pages

    results: list[list[Sample] | Skipped] = []
    pool = ThreadPoolExecutor(1 if known else _THREADS)  # threads only slow mere hashing down
    try:
        progress("Reading images")
        for batch in pool.map(lambda paths: list(map(look, paths)), _batches(list(files))):
            results += batch
            progress("Reading images", len(results) / len(files))
    finally:
        pool.shutdown(cancel_futures=True)
        kept = current if len(results) == len(files) else known | current
        if kept != known:
            cache.put(json.dumps(kept).encode(), folder=root)
    samples = [sample for result in results if isinstance(result, list) for sample in result]
    return samples, [result for result in results if isinstance(result, Skipped)]


def _batches(paths: list[Path]) -> Iterator[list[Path]]:
    """Many small files to a task, but large ones alone, so that progress stays lively."""
    batch, size = [], 0
    for path in paths:
        batch.append(path)
        with suppress(OSError):
            size += path.stat().st_size
        if len(batch) == _BATCH_FILES or size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _fingerprint(path: Path) -> str:
    """Changes when the file does, even if a copy or an editor restores its date."""
    try:
        status = path.stat()
        if status.st_size < _HASHED_WHOLE_BELOW:
            return file_digest(path)
        facts = (os.fsencode(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        mark = hashlib.sha256(repr(facts).encode())
        with path.open("rb") as file:
            for block in range(_SAMPLED_BLOCKS):
                file.seek(status.st_size * block // _SAMPLED_BLOCKS)
                mark.update(file.read(_BLOCK))
        return mark.hexdigest()
    except OSError:
        return ""  # `probe` gives the reason
