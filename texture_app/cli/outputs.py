"""Where a command may write."""

import os
from argparse import Namespace
from pathlib import Path

from texture_app.data.folders import IMAGE_SUFFIXES, clean_path
from texture_app.errors import UserError

TABLES = (".csv", ".xlsx")
_INPUT_OPTIONS = ("folder", "paths", "only", "labels", "splits", "model", "autoencoder")
_NEVER_A_MODEL = IMAGE_SUFFIXES | {*TABLES, ".tsv", ".txt", ".zip", ".pdf"}


def check_output(arguments: Namespace, option: str, *suffixes: str) -> None:
    """Refuse, before the long work, a file that cannot be written or must not be replaced."""
    path: Path | None = getattr(arguments, option)
    if path is None:
        return
    if path.exists() and not path.is_file():
        kind = "a folder" if path.is_dir() else "no ordinary file"
        raise UserError(f"{path} is {kind}. Give the name of a file to write.")
    if suffixes and path.suffix.lower() not in suffixes:
        raise UserError(f"Cannot write {path.name}. End its name with {' or '.join(suffixes)}.")
    if path.exists() and (
        _is_read(path, arguments) or (not suffixes and path.suffix.lower() in _NEVER_A_MODEL)
    ):
        raise UserError(f"Writing {path} would replace one of your own files. Choose another name.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise UserError(f"Cannot write in {folder}. Choose another place for {path.name}.")


def _is_read(path: Path, arguments: Namespace) -> bool:
    named = [getattr(arguments, option, None) for option in _INPUT_OPTIONS]
    texts = (text for given in named for text in (given if isinstance(given, list) else [given]))
    inputs = [clean_path(text) for text in texts if text]
    holders = path.absolute().parents if path.suffix.lower() in IMAGE_SUFFIXES else ()
    return any(
        place.samefile(given) for given in inputs if given.exists() for place in (path, *holders)
    )
