"""The cell of a label sheet that names a scan's leaves one by one: `oak (0 0 9 9); elm (…)`."""

import re
from collections.abc import Mapping

from texture_app.data.samples import Box

COLUMN = "leaf_labels"
LeafLabels = Mapping[Box, str | None]  # by where each leaf lies
_UNNAMED = "NA"  # which no species may be called
_LEAF = re.compile(r"\s*(.+?)\s*\((\d+) (\d+) (\d+) (\d+)\)\s*(?:;|$)")


def write_leaf_labels(leaves: LeafLabels) -> str:
    return "; ".join(
        f"{label or _UNNAMED} ({' '.join(map(str, box))})" for box, label in sorted(leaves.items())
    )


def read_leaf_labels(columns: Mapping[str, str]) -> LeafLabels:
    leaves: dict[Box, str | None] = {}
    for label, *edges in _LEAF.findall(columns.get(COLUMN, "")):
        left, top, right, bottom = map(int, edges)
        if left < right and top < bottom:
            leaves[left, top, right, bottom] = None if label == _UNNAMED else label
    return leaves
