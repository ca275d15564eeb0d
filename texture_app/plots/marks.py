"""Colours and shapes that the figures and the app's pages share. Needs no matplotlib."""

import math

INK = "#222222"  # a page shows it in its own text colour
MUTED = "#9a9f98"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
RIGHT, WRONG = COLOURS[0], COLOURS[-1]


def shortened(name: str, most: int = 40) -> str:
    """Keeps both ends, as long names often differ only in the last word."""
    return name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"


def cell_strength(share: float) -> float:
    """How strongly to colour a cell with this share of its row. One mistake must still show."""
    return 0.15 + 0.85 * math.sqrt(share)


def cell_text(count: int, share: float, percentages: bool) -> str:
    if not percentages:
        return str(count)
    return "<1" if share < 0.005 else str(min(round(100 * share), 99 if share < 1 else 100))
