"""Names made comparable, and what a file's name says of its species and specimen."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import PurePath
from typing import NamedTuple

from texture_app.errors import UserError

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f"))
_WINDOW = re.compile(r"(?P<specimen>.+?)(?:(?<=\d)_[a-z])?_w\d{1,2}", re.IGNORECASE)
_NUMBERED = re.compile(r"(?P<species>.*[^\W\d_].*)_\d+")
_NO_SPECIES = re.compile(
    r"(img|dsc[nf]?|pxl|image|photo|scan|leaf|sample|specimen|folha|blatt)([\W_].*)?", re.IGNORECASE
)
_UIUC = re.compile(r"(?P<species>T\d\d)_\d\d")
_EXAMPLE = "as in {species}_{specimen}_*"


class NameReading(NamedTuple):
    species: str | None
    specimen: str | None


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
    return f"{number:,} {noun}" + ("" if number == 1 else "es" if noun.endswith("s") else "s")


def percent(share: float | None, digits: int = 0) -> str:
    """Rounding never turns nearly all into all."""
    if share is None:
        return "–"
    return f"{min(share, 1 - 10 ** -(digits + 2)) if share < 1 else share:.{digits}%}"


def listed(names: Iterable[str], most: int = 3) -> str:
    """A few names for a one-line message."""
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")


def read_name(name: str, pattern: str | None = None) -> NameReading:
    """What a file's name gives under the pattern, or under the built-in rules without one."""
    if pattern and pattern.strip():
        return _read_by_pattern(name, _compile(pattern))
    stem = clean_name(stem_of(name))
    if window := _WINDOW.fullmatch(stem):
        numbered = _NUMBERED.fullmatch(window["specimen"])
        species = numbered["species"] if numbered else None
        if species and _NO_SPECIES.fullmatch(species):
            species = None
        return NameReading(species, window["specimen"])
    published = _UIUC.fullmatch(stem)
    return NameReading(published["species"] if published else None, None)


def _read_by_pattern(name: str, pattern: re.Pattern[str]) -> NameReading:
    text = unicodedata.normalize("NFC", name)
    match = pattern.search(text[: text.rfind("/") + 1] + stem_of(text)) or pattern.search(text)
    fields = match.groupdict() if match else {}
    species, specimen = (clean_name(fields.get(f, "")) or None for f in ("species", "specimen"))
    if species and specimen:
        specimen = f"{species}_{specimen}"  # numbering starts again in each species
    return NameReading(species, specimen)


@lru_cache(maxsize=8)
def _compile(pattern: str) -> re.Pattern[str]:
    text = re.sub(r"\*+", "*", clean_name(pattern).replace("\\", "/"))
    expression, fields = "", []
    for token in re.findall(r"\{[^{}]*\}|.", text):
        if token[0] in "{}":
            field = token[1:-1].strip().lower()
            if field not in ("species", "specimen") or field in fields:
                raise UserError(
                    f"The pattern cannot use {token} there. Write {{species}} and {{specimen}} at "
                    f"most once each and * for the rest, {_EXAMPLE}"
                )
            fields.append(field)
            expression += f"(?P<{field}>[^/]+?)"
        else:
            expression += {"*": "[^/]*?", "?": "[^/]"}.get(token, re.escape(token))
    if not fields:
        raise UserError(
            f"The pattern has neither {{species}} nor {{specimen}}. Add one, {_EXAMPLE}"
        )
    if re.search(r"\}[{*]|\*\{", text):
        raise UserError(
            f"The pattern does not say where a part ends. Add the separator, {_EXAMPLE}"
        )
    return re.compile(f"(?:^|/){expression}$", re.IGNORECASE)
