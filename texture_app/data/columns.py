"""The further columns that a sheet or a pattern gives images, such as site or scanner."""

import re
from collections.abc import Sequence

from texture_app.data.naming import clean_name, listed, unify_case
from texture_app.data.samples import Sample
from texture_app.data.sheets import MISSING
from texture_app.errors import UserError

SPECIMEN = "specimen"
SPLIT_COLUMN = re.compile(r"split[ _-]?\d*", re.IGNORECASE)


def column_names(samples: Sequence[Sample]) -> list[str]:
    names = dict.fromkeys(name for sample in samples for name in sample.columns)
    return [name for name in names if not SPLIT_COLUMN.fullmatch(name)]


def column_values(samples: Sequence[Sample], column: str) -> list[str | None]:
    """None for an empty cell. Values that differ only in letter case are one."""
    if column == SPECIMEN:
        return [sample.specimen for sample in samples]
    cells = (clean_name(sample.columns.get(column, "")) for sample in samples)
    return unify_case([None if cell in MISSING else cell for cell in cells])


def varying_columns(samples: Sequence[Sample]) -> dict[str, int]:
    """How many values each column has, if it has several."""
    counts = {
        name: len(set(column_values(samples, name)) - {None}) for name in column_names(samples)
    }
    return {name: count for name, count in counts.items() if count > 1}


def varies_within_a_class(samples: Sequence[Sample], column: str) -> bool:
    pairs = {
        pair
        for pair in zip((s.label for s in samples), column_values(samples, column), strict=True)
        if pair[1]
    }
    return len(dict(pairs)) < len(pairs)


def find_column(samples: Sequence[Sample], typed: str) -> str:
    names = [*column_names(samples), SPECIMEN]
    alike = [name for name in names if name.casefold() == clean_name(str(typed)).casefold()]
    if alike:
        return typed if typed in alike else alike[0]
    raise UserError(
        f"The images have no column '{typed}'. "
        + (f"Choose from {listed(names, 12)}." if names[1:] else "")
        + "Give a label sheet with that column, or a pattern that names it." * (not names[1:])
    )
