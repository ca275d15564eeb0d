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
    text = record_text(content)
    with atomic_write(path) as scratch:
        scratch.write_text(text, "utf-8")


def read_record(path: Path, kind: type[T]) -> T:
    try:
        text = path.read_bytes()
    except OSError:
        text = b""
    return parse_record(text, kind, str(path))


def record_text(content: object) -> str:
    plain = TypeAdapter(type(content)).dump_python(content)
    return json.dumps({"format": FORMAT_VERSION, "content": plain}, default=str)


def parse_record(text: str | bytes, kind: type[T], name: str) -> T:
    try:
        record = json.loads(text)
        if record["format"] > FORMAT_VERSION:
            raise UserError(
                f"{name} was written by a newer Texture App (format {record['format']}; this one "
                f"reads {FORMAT_VERSION}). Upgrade to open it."
            )
        return TypeAdapter(kind).validate_python(record["content"])
    except (ValueError, KeyError, TypeError) as error:
        raise DamagedRecord(f"{name} is missing or damaged. Restore it from a backup.") from error


def read_records(paths: Iterable[Path], kind: type[T]) -> tuple[list[T], list[str]]:
    """The records that can be read, and the reasons why the others cannot."""
    found, faults = [], []
    for path in paths:
        try:
            found.append(read_record(path, kind))
        except UserError as error:
            faults.append(str(error))
    return found, faults
