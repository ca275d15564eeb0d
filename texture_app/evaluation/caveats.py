"""What an accuracy does not show, as far as the answers and the images' columns tell."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from texture_app.data.columns import column_names, column_values
from texture_app.data.naming import listed, percent

if TYPE_CHECKING:
    from texture_app.evaluation.results import Evaluation

# Columns on where a leaf grew or how it was imaged. Others, such as family, go with the name.
_ORIGIN = re.compile(
    r"(tree|plant|individual|accession|population|site|plot|locality|location|herbarium|collector"
    r"|recordedby|scanner|camera|device|phone|light(ing)?|paper|background|operator|batch|session"
    r"|(event|scan)?date|[aá]rvore|local|baum|standort)([\W_]?(id|no|number|name|model|code))?",
    re.IGNORECASE,
)
_DOMINANT_SHARE, _DOMINANT_RATIO = 1 / 3, 3  # of the tests, and to the mean of the other classes


def caveats(evaluation: "Evaluation") -> Iterator[str]:
    tested = [row for row in evaluation.by_class if row.tested]
    if untested := [row.label for row in evaluation.by_class if not row.tested]:
        yield f"Learnt but never tested: {', '.join(untested)}."
    if not evaluation.provenance.model:
        yield from _single_origins(evaluation)

    *others, largest = sorted(tested, key=lambda row: row.tested)
    rest = sum(row.tested for row in others)
    share = largest.tested / (largest.tested + rest)
    if (
        others
        and share >= _DOMINANT_SHARE
        and largest.tested >= _DOMINANT_RATIO * rest / len(others)
    ):
        right = sum(row.correct for row in others) / rest
        yield (
            f"{largest.label} makes up {percent(share)} of the tests, so this one class hides the "
            f"rest in the accuracy. Of the other {rest:,} tests {percent(right, 1)} were right, "
            f"and the mean over the classes is {percent(evaluation.macro('recall'), 1)}."
        )


def _single_origins(evaluation: "Evaluation") -> Iterator[str]:
    samples = evaluation.samples
    columns: dict[str, Sequence[object]] = {
        name: column_values(samples, name)
        for name in column_names(samples)
        if _ORIGIN.fullmatch(name) or name == evaluation.held_out
    }
    if len({sample.dpi for sample in samples} - {None}) > 1:
        columns.setdefault("scan resolution", [sample.dpi for sample in samples])
    for column, values in columns.items():
        origins = defaultdict(set)
        for sample, value in zip(samples, values, strict=True):
            origins[str(sample.label)].add(value)
        single = sorted(label for label, own in origins.items() if len(own) == 1 and all(own))
        everywhere = len(single) == len(origins)
        some = f"Of the {len(origins)} species, {len(single)} ({listed(single)}) come from one"
        who = f"Each species comes from one {column}" if everywhere else f"{some} {column} each"
        if single and column == evaluation.held_out:
            yield f"{who}, so the accuracy is that of the others alone."
        elif everywhere and len(set(values)) == 1:
            yield f"All images come from one {column}, so the accuracy on another is not known."
        elif 2 * len(single) >= len(origins):
            yield (
                f"{who}. The model may have learnt the {column} and not "
                f"the species, so the accuracy on another {column} is not known."
            )
