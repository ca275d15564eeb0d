"""How the accuracy is to be measured, as the Train and Compare tabs both ask it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from texture_app.data.folders import clean_path
from texture_app.data.samples import Collection, Split
from texture_app.data.splits import DEFAULT_PROTOCOL, PROTOCOLS, make_splits, read_split_file
from texture_app.errors import UserError
from texture_app.ui.files import Upload, receive
from texture_app.ui.panel import Panel, Reply, action

SPLIT_FILE = "split-file"
Rounds = int | Literal[""]  # an empty field leaves it to the protocol


@dataclass(frozen=True)
class Testing:
    """The fields are the API's arguments of the same names."""

    protocol: str = DEFAULT_PROTOCOL
    splits: Path | None = None
    rounds: int | None = None

    @classmethod
    def from_form(cls, protocol: str, splits: str, rounds: Rounds) -> "Testing":
        count = None if rounds == "" else rounds
        if protocol != SPLIT_FILE:
            return cls(protocol, None, count)
        if not splits.strip():
            raise UserError("No split file is chosen. Choose one, or another protocol.")
        return cls(splits=clean_path(splits), rounds=count)

    @property
    def title(self) -> str:
        return f"Splits of {self.splits.name}" if self.splits else PROTOCOLS[self.protocol].title

    def split(self, collection: Collection, seed: int) -> list[Split]:
        if self.splits:
            return read_split_file(collection, self.splits, self.rounds)[1]
        return make_splits(collection, self.protocol, self.rounds, seed)


class AsksProtocol(Panel):
    """Its template includes protocol.html, with these values."""

    @staticmethod
    def protocol_fields(protocol: str, splits: str, rounds: str) -> dict[str, Any]:
        chosen = {"protocol": protocol, "splits": splits, "rounds": rounds}
        return chosen | {"protocols": PROTOCOLS, "split_file": SPLIT_FILE}

    @action
    def upload_splits(self, files: list[Upload]) -> Reply:
        return Reply(params={"splits": str(receive(files))})
