"""Colours and shapes that the figures and the app's pages share. Needs no matplotlib."""

import math
from collections import Counter
from collections.abc import Sequence

from texture_app.labels.botanical import genus_of, without_authors

INK = "#222222"  # a page shows it in its own text colour
MUTED = "#9a9f98"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
RIGHT, WRONG = COLOURS[0], COLOURS[-1]


def short_names(names: Sequence[str], most: int = 40) -> list[str]:
    """For a screen that has the whole name at hand. Names that would read alike stay whole."""
    short = [shortened(name, most) for name in names]
    uses = Counter(short)
    return [own if uses[own] == 1 else name for own, name in zip(short, names, strict=True)]


def shortened(name: str, most: int = 40) -> str:
    """The authors go first, then the end of the genus, but never the epithet."""
    if len(name) <= most:
        return name
    if not (genus := genus_of(name)):  # such names often differ only in the last word
        return f"{name[: most // 2]}…{name[1 - most // 2 :]}"
    bare = without_authors(name)
    if len(bare) <= most:
        return bare
    start = bare.lower().find(genus.lower())
    kept = max(1, len(genus) - (len(bare) - most) - 1)
    return f"{bare[: start + kept]}.{bare[start + len(genus) :]}"


def cell_strength(share: float) -> float:
    """How strongly to colour a cell with this share of its row. One mistake must still show."""
    return 0.15 + 0.85 * math.sqrt(share)


def cell_text(count: int, share: float, percentages: bool) -> str:
    if not percentages:
        return str(count)
    return "<1" if share < 0.005 else str(min(round(100 * share), 99 if share < 1 else 100))
