"""Naming files and folders of any size, a bounded chunk at a time."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

from pydantic import TypeAdapter

from texture_app.cache import Cache
from texture_app.data.arguments import Picture, as_file, is_path
from texture_app.data.catalogue import scales_among
from texture_app.data.contents import file_digest
from texture_app.data.depth import Scales, on_scale
from texture_app.data.folders import given_images
from texture_app.data.images import UnreadableImage, holding, read_pages
from texture_app.data.layouts import is_specimen_name, read_layout, specimen_folder
from texture_app.data.naming import relative_name
from texture_app.data.samples import Box, Sample
from texture_app.errors import UserError
from texture_app.features.extraction import LARGE_PAGE
from texture_app.leaves.framing import Pictures, frame
from texture_app.model.inference import predict_pages
from texture_app.model.prediction import Prediction, with_joint_verdicts
from texture_app.model.texture_model import TextureModel
from texture_app.progress import SILENT, Progress

CHUNK_FILES, CHUNK_BYTES = 256, 64_000_000
_JOURNAL_BYTES = 10**9
_CHUNK_FORMAT = TypeAdapter(list[list[Prediction]])


@dataclass(frozen=True)
class _File:
    path: Path
    shown: str
    specimen: str


def classify_pictures(
    model: TextureModel, pictures: Sequence[Picture], progress: Progress = SILENT
) -> Iterator[Prediction]:
    """Finished chunks are kept until the last is done, so an interrupted run picks up again."""
    files, failures = _list_files(pictures, not any(map(is_specimen_name, model.classes)))
    yield from failures
    model.prepare(progress.part(0, 0))
    chunks, scales = list(_chunks(files)), scales_among(file.path for file in files)
    journal, keys, done = Cache("unfinished", _JOURNAL_BYTES), [], 0
    waiting: list[Prediction] = []
    for chunk in chunks:
        part = progress.part(done / len(files), (done + len(chunk)) / len(files))
        if len(chunks) == 1:
            judged = _judge(model, chunk, scales, part)
        else:
            keys.append(_journal_key(model, chunk, scales))
            judged = journal.remembered(
                _CHUNK_FORMAT, partial(_judge, model, chunk, scales, part), **keys[-1]
            )
            if keys[-1] != _journal_key(model, chunk, scales):  # a file changed meanwhile
                journal.discard(**keys[-1])
        for file, answers in zip(chunk, judged, strict=True):
            waiting += answers
            done += 1
            if done == len(files) or files[done].specimen != file.specimen:
                yield from with_joint_verdicts(waiting)
                waiting = []
    for key in keys:
        journal.discard(**key)


def classify_page(model: TextureModel, page: Sample, region: Box | None = None) -> list[Prediction]:
    """One page again, or only the region of it that a person chose."""
    return predict_pages(model, [(page, _framed(model, page, region))])[0]


def _list_files(paths: Sequence[Picture], by_folder: bool) -> tuple[list[_File], list[Prediction]]:
    """Each specimen's files come together. With `by_folder`, a folder `leaf 3` is a specimen."""
    failures: list[Prediction] = []
    by_specimen: dict[str, list[_File]] = defaultdict(list)
    for number, picture in enumerate(paths, 1):
        given = as_file(picture)
        if not is_path(picture):
            by_specimen[f"image {number}"].append(_File(given, *[f"image {number}"] * 2))
            continue
        root, found = given_images(
            given,
            lambda at, why: failures.append(Prediction(file=str(at), error=why)),
            len(paths) > 1,
        )
        names = [relative_name(path, root if root.is_dir() else root.parent) for path in found]
        for path, name, place in zip(found, names, read_layout(names, None), strict=True):
            shown = given / path.relative_to(root)
            if place.specimen:
                # Two folders may each hold a leaf 1.
                folder = given if root.is_dir() else given.parent
                specimen = str(folder / place.specimen) if paths[1:] else place.specimen
            elif by_folder and (leaf := specimen_folder(shown.as_posix())):
                specimen = leaf
            else:
                specimen = name if root.is_dir() and not paths[1:] else str(shown)
            by_specimen[specimen].append(_File(path, str(shown), specimen))
    if not by_specimen and not failures:
        raise UserError(f"There are no images in {', '.join(map(str, paths))}. Choose others.")
    return [file for files in by_specimen.values() for file in files], failures


def _chunks(files: Sequence[_File]) -> Iterator[list[_File]]:
    chunk: list[_File] = []
    size = 0
    for file in files:
        if len(chunk) == CHUNK_FILES or size > CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
        chunk.append(file)
        with suppress(OSError):
            size += file.path.stat().st_size
    if chunk:
        yield chunk


def _judge(
    model: TextureModel, files: Sequence[_File], scales: Scales, progress: Progress
) -> list[list[Prediction]]:
    """Small pictures are named together, and a large scan at once, so that it is decoded once."""
    answers: list[list[list[Prediction]]] = []  # by file and page
    waiting: dict[tuple[int, int], tuple[Sample, Pictures]] = {}

    def fail(at: int, error: UnreadableImage) -> None:
        answers[at] = [[Prediction(file=files[at].shown, error=error.reason)]]
        for place in [place for place in waiting if place[0] == at]:
            del waiting[place]

    for at, file in enumerate(files):
        # A file that is still waiting has only been opened, which is a tenth of its work.
        done = (at - 0.9 * len({owner for owner, _ in waiting})) / len(files)
        progress("Opening the images", done)
        answers.append([])
        try:
            for number, (page, pixels) in enumerate(read_pages(file.path, file.shown)):
                with holding(page, pixels):
                    page = replace(on_scale(page, scales), specimen=file.specimen)
                    framed = (page, _framed(model, page))
                    if math.prod(page.size) > LARGE_PAGE:
                        answers[at] += predict_pages(
                            model, [framed], None, progress.part(done, done)
                        )
                    else:
                        answers[at].append([])
                        waiting[at, number] = framed
                del pixels  # or two large scans would be held at once
        except UnreadableImage as error:
            fail(at, error)
    named = None
    while named is None:
        try:
            named = predict_pages(model, list(waiting.values()), None, progress.part(done, 1))
        except UnreadableImage as error:  # it changed or went while it waited
            fail(next(at for at, _ in waiting if files[at].path == error.path), error)
    for (at, number), found in zip(waiting, named, strict=True):
        answers[at][number] = found
    return [list(chain.from_iterable(pages)) for pages in answers]


def _framed(model: TextureModel, page: Sample, region: Box | None = None) -> Pictures:
    return frame(page, model.card.profile, region=region)


def _journal_key(model: TextureModel, files: Sequence[_File], scales: Scales) -> dict[str, object]:
    contents = []
    for file in files:
        with suppress(OSError):
            contents.append((file.path, file.shown, file.specimen, file_digest(file.path)))
    return {
        "model": model.card.identity,
        "classes": model.names,
        "files": contents,
        "scales": scales,
    }
