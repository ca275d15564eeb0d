"""Small JSON files that carry their format version."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

from texture_app.errors import UserError
from texture_app.storage import atomic_write

FORMAT_VERSION = 1
T = TypeVar("T")


class DamagedRecord(UserError):
    """The file is missing or cannot be understood, as opposed to being of a newer format."""


def write_record(path: Path, content: object) -> None:
    adapter = TypeAdapter(type(content))
    plain = adapter.dump_python(content)
    text = json.dumps({"format": FORMAT_VERSION, "content": plain}, default=str)
    with atomic_write(path) as scratch:
        scratch.write_text(text, "utf-8")


def read_record(path: Path, kind: type[T]) -> T:
    try:
        record = json.loads(path.read_bytes())
        if record["format"] > FORMAT_VERSION:
            raise UserError(
                f"{path} was written by a newer Texture App (format {record['format']}; this one "
                f"reads {FORMAT_VERSION}). Upgrade to open it."
            )
        return TypeAdapter(kind).validate_python(record["content"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise DamagedRecord(f"{path} is missing or damaged. Restore it from a backup.") from error


def read_records(paths: Iterable[Path], kind: type[T]) -> tuple[list[T], list[str]]:
    """The records that can be read, and the reasons why the others cannot."""
    found, faults = [], []
    for path in paths:
        try:
            found.append(read_record(path, kind))
        except UserError as error:
            faults.append(str(error))
    return found, faults
