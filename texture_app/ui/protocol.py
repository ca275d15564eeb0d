"""How the accuracy is to be measured, as the Train and Compare tabs both ask it."""

from typing import Any, Literal

from texture_app.data.folders import clean_path
from texture_app.data.splits import PROTOCOLS
from texture_app.errors import UserError
from texture_app.evaluation.validation import Validation
from texture_app.ui.files import Upload, receive
from texture_app.ui.panel import Panel, Reply, action

SPLIT_FILE = "split-file"
Rounds = int | Literal[""]  # an empty field leaves it to the protocol


def validation_of(protocol: str, splits: str, rounds: Rounds) -> Validation:
    count = None if rounds == "" else rounds
    if protocol != SPLIT_FILE:
        return Validation(protocol, None, count)
    if not splits.strip():
        raise UserError("No split file is chosen. Choose one, or another protocol.")
    return Validation(splits=clean_path(splits), rounds=count)


class AsksProtocol(Panel):
    """Its template includes protocol.html, with these values."""

    @staticmethod
    def protocol_fields(protocol: str, splits: str, rounds: str) -> dict[str, Any]:
        chosen = {"protocol": protocol, "splits": splits, "rounds": rounds}
        return chosen | {"protocols": PROTOCOLS, "split_file": SPLIT_FILE}

    @action
    def upload_splits(self, files: list[Upload]) -> Reply:
        return Reply(params={"splits": str(receive(files))})
