"""Names made comparable, and put into sentences."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePath

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f"))


def clean_name(text: str) -> str:
    """A label or specimen as it is compared and shown: in NFC, without stray spaces."""
    return unicodedata.normalize("NFC", " ".join(text.translate(_INVISIBLE).split()))


def unify_case(labels: Sequence[str | None]) -> list[str | None]:
    """Labels that differ only in letter case are one, spelt as it most often is."""
    usual: dict[str, str] = {}
    for label, _ in Counter(filter(None, labels)).most_common():
        usual.setdefault(label.casefold(), label)
    return [usual[label.casefold()] if label else None for label in labels]


def relative_name(path: PurePath, root: PurePath) -> str:
    """`Sample.name` for a file below `root`. Bytes that are no text become U+FFFD."""
    name = "/".join(path.parts[len(root.parts) :])
    return unicodedata.normalize("NFC", os.fsencode(name).decode("utf-8", "replace"))


def stem_of(name: str) -> str:
    base = name.rpartition("/")[2]
    return base.rpartition(".")[0] or base


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else plural(noun)}"


def plural(noun: str) -> str:
    return "leaves" if noun == "leaf" else noun + ("es" if noun.endswith("s") else "s")


def percent(share: float | None, digits: int = 0) -> str:
    """Rounding never turns nearly all into all."""
    if share is None:
        return "–"
    return f"{min(share, 1 - 10 ** -(digits + 2)) if share < 1 else share:.{digits}%}"


def listed(names: Iterable[str], most: int = 3) -> str:
    """A few names for a one-line message."""
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")
