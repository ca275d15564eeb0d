"""Images' vectors as a table, for statistics elsewhere."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from texture_app.data.samples import Sample
from texture_app.export.tables import write_table


def write_vectors(path: Path, samples: Sequence[Sample], vectors: np.ndarray) -> None:
    """A row a sample. An image that shows no leaf has empty cells."""
    numbers = [f"f{at}" for at in range(vectors.shape[1])]
    described = [
        {**s.columns, "file": s.name, "label": s.label, "specimen": s.specimen}
        | {key: value for key, value in _place(s).items() if value}
        for s in samples
    ]
    others = dict.fromkeys(key for row in described for key in row)
    columns = dict.fromkeys(["file", "label", "specimen", *others, *numbers])
    rows = (
        row | dict(zip(numbers, vector.astype(float).round(7).tolist(), strict=True))
        for row, vector in zip(described, vectors, strict=True)
    )
    write_table(path, rows, list(columns), plain=True)


def _place(sample: Sample) -> dict[str, object]:
    part = {"leaf": sample.leaf} if sample.outline else {"window": sample.box}
    return {"page": sample.page, **part}
