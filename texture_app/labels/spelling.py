"""Pairs of species names that are probably one name, spelt in two ways."""

import re
import unicodedata
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from texture_app.labels.botanical import without_authors

_SHORTEST_WORD, _LONG_WORD = 4, 9  # in a short word, one letter makes another word


class _Name(NamedTuple):
    text: str
    words: list[str]  # without case, accents, punctuation, leading zeros or the authority


@lru_cache(maxsize=4)
def spelling_variants(names: tuple[str, ...]) -> list[tuple[str, str]]:
    """Codes that differ in a number or a lone letter, as c01 and c02 do, are not variants."""
    pairs = combinations([_Name(name, _words(name)) for name in names], 2)
    return [(a.text, b.text) for a, b in pairs if _alike(a.words, b.words)]


def _words(name: str) -> list[str]:
    bare = without_authors(name).replace("?", " in doubt")
    letters = (c for c in unicodedata.normalize("NFD", bare) if not unicodedata.combining(c))
    words = re.findall(r"\d+|[^\W\d_]+", "".join(letters).casefold())
    return [word.lstrip("0") or "0" for word in words] or [name]


def _alike(a: list[str], b: list[str]) -> bool:
    if len(a) != len(b):
        return "".join(a) == "".join(b) and not (a[-1].isdigit() and b[-1].isdigit())
    differing = [(x, y) for x, y in zip(a, b, strict=True) if x != y]
    if len(differing) != 1:
        return not differing
    short, long = sorted(differing[0], key=len)
    if not short.isalpha():
        return False
    abbreviated_genus = len(a) > 1 and a[0] != b[0] and a[1].isalpha() and short == long[0]
    return abbreviated_genus or _mistyped(short, long)


def _mistyped(short: str, long: str) -> bool:
    if len(long) < _SHORTEST_WORD or len(set(short) ^ set(long)) > 4:
        return False
    steps = SequenceMatcher(None, short, long).get_opcodes()
    slips = sum(max(i2 - i1, j2 - j1) for tag, i1, i2, j1, j2 in steps if tag != "equal")
    swapped = sorted(short) == sorted(long) and sum(map(str.__ne__, short, long)) == 2
    return swapped or slips <= (2 if len(short) >= _LONG_WORD else 1)
