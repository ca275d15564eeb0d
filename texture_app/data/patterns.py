"""What a file's name says of its species and specimen, by a pattern or by the built-in rules."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from texture_app.data.naming import clean_name, stem_of
from texture_app.errors import UserError

_WINDOW = re.compile(r"(?P<specimen>.+?)(?:(?<=\d)_[a-z])?_w\d{1,2}", re.IGNORECASE)
_NUMBERED = re.compile(r"(?P<species>.*[^\W\d_].*)_\d+")
_NO_SPECIES = re.compile(
    r"(img|dsc[nf]?|pxl|image|photo|scan|leaf|sample|specimen|folha|blatt)([\W_].*)?", re.IGNORECASE
)
_UIUC = re.compile(r"(?P<species>T\d\d)_\d\d")
_OWN_FIELDS = ("species", "specimen")
_EXAMPLE = "as in {species}_{specimen}_*"


class NameReading(NamedTuple):
    species: str | None
    specimen: str | None


def read_name(name: str, pattern: str | None = None) -> NameReading:
    """What a file's name gives under the pattern, or under the built-in rules without one."""
    if pattern and pattern.strip():
        return _read_by_pattern(name, pattern)
    stem = clean_name(stem_of(name))
    if window := _WINDOW.fullmatch(stem):
        numbered = _NUMBERED.fullmatch(window["specimen"])
        species = numbered["species"] if numbered else None
        if species and _NO_SPECIES.fullmatch(species):
            species = None
        return NameReading(species, window["specimen"])
    published = _UIUC.fullmatch(stem)
    return NameReading(published["species"] if published else None, None)


def pattern_columns(name: str, pattern: str) -> dict[str, str]:
    """What the pattern's further parts, such as {site}, give for this file."""
    return {key: value for key, value in _fields(name, pattern).items() if key not in _OWN_FIELDS}


def _fields(name: str, pattern: str) -> dict[str, str]:
    text, search = unicodedata.normalize("NFC", name), _compile(pattern).search
    match = search(text[: text.rfind("/") + 1] + stem_of(text)) or search(text)
    return {key: clean_name(value) for key, value in match.groupdict().items()} if match else {}


def _read_by_pattern(name: str, pattern: str) -> NameReading:
    species, specimen = (_fields(name, pattern).get(key) or None for key in _OWN_FIELDS)
    if species and specimen:
        specimen = f"{species}_{specimen}"  # numbering starts again in each species
    return NameReading(species, specimen)


@lru_cache(maxsize=8)
def _compile(pattern: str) -> re.Pattern[str]:
    text = re.sub(r"\*+", "*", clean_name(pattern).replace("\\", "/"))
    expression, fields = "", []
    for token in re.findall(r"\{[^{}]*\}|.", text):
        if token[0] in "{}":
            field = token[1:-1].strip()
            field = field.lower() if field.lower() in _OWN_FIELDS else field
            if (
                not field.isidentifier()
                or field.lower() in ("file", "label", "page")
                or field in fields
            ):
                raise UserError(
                    f"The pattern cannot use {token} there. Write {{species}}, {{specimen}} and "
                    f"columns such as {{site}} at most once each, and * for the rest, {_EXAMPLE}"
                )
            fields.append(field)
            expression += f"(?P<{field}>[^/]+?)"
        else:
            expression += {"*": "[^/]*?", "?": "[^/]"}.get(token, re.escape(token))
    if not set(fields) & set(_OWN_FIELDS):
        raise UserError(
            f"The pattern has neither {{species}} nor {{specimen}}. Add one, {_EXAMPLE}"
        )
    if re.search(r"\}[{*]|\*\{", text):
        raise UserError(
            f"The pattern does not say where a part ends. Add the separator, {_EXAMPLE}"
        )
    return re.compile(f"(?:^|/){expression}$", re.IGNORECASE)
