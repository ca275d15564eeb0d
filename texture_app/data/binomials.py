"""A plant's name from a sheet that gives its genus and its epithet in columns of their own."""

import re

_RANKS = {
    "subspecies": "subsp.",
    "variety": "var.",
    "varietas": "var.",
    "form": "f.",
    "forma": "f.",
}
_AFTER_AN_EPITHET = r"(subsp|ssp|var|subvar|f|fo|forma|cv|agg|s\.\s?l|s\.\s?str|de|van|von|ex|x)\b"
_WHOLE_NAME = re.compile(rf"[×x]?\s*[A-Z][a-zë]+[ _](?!{_AFTER_AN_EPITHET})[×a-z]")
_EPITHET_THEN_AUTHOR = re.compile(r"((?:[×x] ?|cf\. |aff\. )?[a-zë-]{3,}) ([(A-ZÀ-Þ].*)")
_NO_AUTHOR = re.compile(
    r"\b(subsp|ssp|var|subvar|fo|forma|cv|agg|x)\b|\bf\. [a-z]|[×?\"‘]| '|\bs\."
)


def with_genus(genus: str, name: str, is_epithet: bool) -> str:
    """`name` after its genus, unless it holds one already: alba alone is many plants.

    Only in a column that `is_epithet` is a capitalised word taken for one.
    """
    words = re.findall(r"[^\W_]+", name.casefold())
    own = re.findall(r"[^\W_]+", genus.casefold())[-1:]
    if not (genus and words and own) or own[0] in words[:2] or _WHOLE_NAME.match(name):
        return name
    initial = re.match(r"(?!Sp\.)([A-Z][a-z]?)\.\s*(?=[×a-z])", name)
    if initial and genus.casefold().startswith(initial[1].lower()):
        name = name[initial.end() :]
    if name[0].isupper():
        if not is_epithet:
            return name
        first, gap, rest = name.partition(" ")
        name = first.lower() + gap + rest
    parts = _EPITHET_THEN_AUTHOR.fullmatch(name)
    # With its author and without, an epithet is one class. The column keeps the author.
    if parts and re.search(r"[.(]", parts[2]) and not _NO_AUTHOR.search(parts[2]):
        name = parts[1]
    return f"{genus} {name}"


def with_infraspecific(name: str, rank: str, epithet: str) -> str:
    if not epithet:
        return name
    marker = _RANKS.get(rank.lower(), rank if rank.endswith(".") else "")
    return " ".join(filter(None, [name, marker, epithet]))
