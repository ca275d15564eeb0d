"""Naming a file by its bytes, and making sure that those are the bytes that get decoded."""

import hashlib
import io
import os
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, Self

HELD_WHOLE_BELOW = 8 * 2**20
_SAMPLED_BLOCKS, _BLOCK = 64, 4096


class Contents:
    """An open file. A small one is a copy in memory; a large one is watched for changes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.file: BinaryIO = path.open("rb")
        self._mark = ""
        if os.fstat(self.file.fileno()).st_size < HELD_WHOLE_BELOW:
            with self.file as whole:
                self.file = io.BytesIO(whole.read())
        else:
            self._mark = _large_file_mark(path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.file.close()

    def digest(self) -> str:
        if isinstance(self.file, io.BytesIO):
            return hashlib.sha256(self.file.getvalue()).hexdigest()[:32]
        return _large_file_digest(self.path, self._mark)

    def fingerprint(self) -> str:
        """Changes when the file does, even if its date is restored, and is quick to take."""
        return self._mark or self.digest()

    def has_changed(self) -> bool:
        """Whether what `file` gave so far may not be the bytes of `digest`."""
        try:
            return bool(self._mark) and self._mark != _large_file_mark(self.path)
        except OSError:
            return True


def file_digest(path: Path) -> str:
    with Contents(path) as contents:
        return contents.digest()


def _large_file_mark(path: Path) -> str:
    with path.open("rb") as file:
        status = os.fstat(file.fileno())
        facts = (os.fsencode(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        mark = hashlib.sha256(repr(facts).encode())
        for block in range(_SAMPLED_BLOCKS):
            file.seek(status.st_size * block // _SAMPLED_BLOCKS)
            mark.update(file.read(_BLOCK))
    return mark.hexdigest()


@lru_cache(maxsize=4096)
def _large_file_digest(path: Path, mark: str) -> str:
    """Remembered while the mark holds, or a file would be hashed again for each of its pages."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
