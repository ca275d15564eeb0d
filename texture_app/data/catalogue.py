"""Probing many files, and remembering the results so that none is decoded twice."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from texture_app.cache import Cache
from texture_app.data.contents import Contents
from texture_app.data.depth import Scales, on_one_scale, scales_of
from texture_app.data.images import UnreadableImage, probe
from texture_app.data.samples import Depth, Sample, Skipped
from texture_app.progress import Progress

_KEPT_BYTES = 10**9
_BATCH_FILES, _BATCH_BYTES = 64, 4 * 2**20
_PNG_DEPTH_AT = 24
_THREADS = 2  # each may hold a whole scan


class _Page(NamedTuple):
    """The fields of a `Sample` that its file's bytes decide."""

    digest: str
    size: tuple[int, int]
    dpi: float | None
    grey: bool
    page: int | None
    pixels: str
    former_ids: tuple[str, ...]
    depth: Depth | None
    tone: tuple[int, int, int]


_CATALOGUE = TypeAdapter(dict[str, list[_Page]])  # by the file's fingerprint


def probe_files(
    root: Path, files: Mapping[Path, str], progress: Progress
) -> tuple[list[Sample], list[Skipped]]:
    """Unlabelled samples for the readable files of `{path: name}`, and reasons for the others."""
    cache = Cache("catalogues", _KEPT_BYTES)
    key = {"folder": root, "fields": _Page._fields}
    known = _CATALOGUE.validate_json(cache.get(**key) or "{}")
    current: dict[str, list[_Page]] = {}

    def look(path: Path) -> list[Sample] | Skipped:
        name = files[path]
        mark = _fingerprint(path)
        if mark in known:
            current[mark] = known[mark]
            return [Sample(path, name, specimen=name, **page._asdict()) for page in known[mark]]
        try:
            pages = probe(path, name)
        except UnreadableImage as error:
            return Skipped(name, error.reason)
        if mark == pages[0].digest or (mark and mark == _fingerprint(path)):  # else it just changed
            current[mark] = [_Page(*(getattr(s, field) for field in _Page._fields)) for s in pages]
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
            cache.put(_CATALOGUE.dump_json(kept), **key)
    samples = [sample for result in results if isinstance(result, list) for sample in result]
    return on_one_scale(samples), [result for result in results if isinstance(result, Skipped)]


def scales_among(paths: Iterable[Path]) -> Scales:
    """What these files show of their scanners' depths. Only deep images are decoded for it."""
    deep, samples = list(filter(_is_deep, paths)), []
    for path in deep if deep[1:] else ():
        with suppress(UnreadableImage):
            samples += probe(path, path.name)
    return scales_of(samples)


def _is_deep(path: Path) -> bool:
    with suppress(Exception), path.open("rb") as file:  # reading it will give the reason
        start = file.read(_PNG_DEPTH_AT + 1)
        if start.startswith((b"II", b"MM")):
            import tifffile

            with tifffile.TiffFile(path) as tiff:
                return tiff.pages.first.bitspersample >= 16
        return start.startswith(b"\x89PNG") and start[_PNG_DEPTH_AT] == 16
    return False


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
    with suppress(OSError), Contents(path) as contents:
        return contents.fingerprint()
    return ""  # `probe` gives the reason
