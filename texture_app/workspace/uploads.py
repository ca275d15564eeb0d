"""Collections that were uploaded. They stay, as labels and runs refer to them, until deleted."""

import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import chain, count
from pathlib import Path, PurePath

from texture_app.data.tables import SHEET_SUFFIXES
from texture_app.errors import UserError
from texture_app.storage import workspace_folder

_LOOSE = "Uploaded images"
_SHEETS = ".sheets"  # that came with a zip


def keep_upload(fill: Callable[[Path], object]) -> Path:
    """`fill` puts the files in the folder that it is given. Gives the folder or zip to open."""
    place = _folder() / uuid.uuid4().hex
    arriving = place / ".arriving"
    try:
        fill(arriving)
        arrived = sorted(arriving.iterdir())
        if len(rest := [path for path in arrived if not is_sheet(path)]) == 1 and _is_zip(rest[0]):
            (place / _SHEETS).mkdir()
            for sheet in filter(is_sheet, arrived):
                sheet.rename(place / _SHEETS / sheet.name)
        first, *others = arriving.iterdir()
        if others or not (first.is_dir() or _is_zip(first)):
            return arriving.rename(place / _unused(PurePath(_LOOSE), ""))
        kept = first.rename(place / _unused(first, first.suffix if first.is_file() else ""))
        arriving.rmdir()
    except (UserError, OSError) as error:
        shutil.rmtree(place, ignore_errors=True)
        raise UserError(f"The upload was not kept. {error}") from error
    return kept


@contextmanager
def deleted_on_failure(kept: Path) -> Iterator[None]:
    try:
        yield
    except UserError:
        delete_upload(kept)
        raise


def kept_uploads() -> list[Path]:
    """The newest first."""
    found = [path.resolve() for path in _folder().glob("*/[!.]*")]
    return sorted(found, key=lambda path: path.parent.stat().st_mtime, reverse=True)


def uploaded_at(kept: Path) -> str:
    return datetime.fromtimestamp(kept.parent.stat().st_mtime).astimezone().isoformat()


def sheets_uploaded_with(path: Path) -> list[Path]:
    return sorted((path.parent / _SHEETS).glob("*")) if path in kept_uploads() else []


def is_sheet(path: PurePath) -> bool:
    """Not an office program's lock file."""
    return path.suffix.lower() in SHEET_SUFFIXES and not path.name.startswith((".", "~"))


def delete_upload(path: Path) -> None:
    if path not in kept_uploads():
        raise UserError(f"{path.name} is no uploaded copy, so the app does not delete it.")
    shutil.rmtree(path.parent, ignore_errors=True)


def _unused(path: PurePath, suffix: str) -> str:
    """Its name, with a number where an earlier upload has that name."""
    taken = {kept.name for kept in kept_uploads()}
    numbered = (f"{path.name.removesuffix(suffix)} ({number}){suffix}" for number in count(2))
    return next(name for name in chain([path.name], numbered) if name not in taken)


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def _folder() -> Path:
    return workspace_folder() / "uploads"
