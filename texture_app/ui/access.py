"""Who may use the app: whoever has the token that only the workspace's owner can read."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

from texture_app.errors import UserError
from texture_app.storage import atomic_write, workspace_folder

_TOKEN_BYTES = 24


class Access:
    def __init__(self) -> None:
        self.token = _stored_token(token_path())
        self._tickets: set[str] = set()

    def ticket(self) -> str:
        """A token for one use. Other accounts can read the address that starts a browser."""
        self._tickets.add(ticket := secrets.token_hex(_TOKEN_BYTES))
        return ticket

    def admits(self, given: str) -> bool:
        if given in self._tickets:
            self._tickets.remove(given)
            return True
        return secrets.compare_digest(given.encode(errors="replace"), self.token.encode())


def token_path() -> Path:
    return workspace_folder() / "token"


def _stored_token(path: Path) -> str:
    """A new one where the old is missing, damaged or open to others."""
    with suppress(OSError, ValueError):
        token = bytes.fromhex(path.read_text("ascii"))
        if len(token) == _TOKEN_BYTES and _is_private(path):
            return token.hex()
    new = secrets.token_hex(_TOKEN_BYTES)
    # In a workspace that cannot be written, it lasts until the app stops.
    with suppress(UserError), atomic_write(path) as scratch:
        scratch.touch(0o600)
        scratch.write_text(new, "ascii")
    return new


def _is_private(path: Path) -> bool:
    """Windows has no such modes; there the user's profile is private as a whole."""
    status = path.stat()
    return os.name == "nt" or (status.st_uid == os.getuid() and not status.st_mode & 0o077)
