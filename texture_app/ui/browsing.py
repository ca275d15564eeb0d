"""Choosing a folder by clicking. A browser tells a page no paths, so the server lists them."""

import os
import string
from dataclasses import dataclass
from pathlib import Path

from texture_app.data.archives import is_junk
from texture_app.data.folders import IMAGE_SUFFIXES, clean_path


@dataclass(frozen=True)
class Listing:
    path: Path
    folders: tuple[Path, ...] = ()
    zips: tuple[Path, ...] = ()
    images: int = 0
    fault: str | None = None

    @property
    def places(self) -> dict[str, str]:
        """Where to start from: the home folder, and on Windows the drives."""
        drives = [f"{letter}:\\" for letter in string.ascii_uppercase] if os.name == "nt" else []
        return {"Home": str(Path.home())} | {d: d for d in filter(os.path.isdir, drives)}


def list_folder(typed: str) -> Listing | None:
    if not typed.strip():
        return None
    path = clean_path(typed).absolute()
    try:
        with os.scandir(path) as found:
            entries = [entry for entry in found if not is_junk(entry.name)]
    except (OSError, ValueError):
        return Listing(path, fault="This folder cannot be read. Go up, or start from Home.")
    suffixes = [Path(entry.name).suffix.lower() for entry in entries]
    others = [
        Path(entry)
        for entry, suffix in zip(entries, suffixes, strict=True)
        if suffix not in IMAGE_SUFFIXES and _is_text(entry.name)
    ]
    others.sort(key=lambda other: other.name.casefold())
    return Listing(
        path,
        tuple(filter(os.path.isdir, others)),
        tuple(other for other in others if other.suffix.lower() == ".zip"),
        sum(suffix in IMAGE_SUFFIXES for suffix in suffixes),
    )


def _is_text(name: str) -> bool:
    """A name of undecodable bytes cannot travel to the page and back."""
    return not any("\ud800" <= character <= "\udfff" for character in name)
