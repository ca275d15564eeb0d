"""Unlabelled images that may show a labelled leaf, though nobody has put them in its specimen."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

from texture_app.data.patterns import read_name
from texture_app.data.samples import Sample
from texture_app.data.shots import shots_of_one_leaf


def labelled_fellows(samples: Sequence[Sample], pattern: str | None) -> dict[int, set[int]]:
    """For each unlabelled position, the labelled ones of the same pixels, name, run or specimen.

    Folders do not count, since unlabelled images are mostly kept in one of their own. A name that
    several species share, as `1.png` may be, shows nothing.
    """
    files = [PurePosixPath(sample.name) for sample in samples]
    runs = shots_of_one_leaf(dict.fromkeys(file.name for file in files))
    signs = [
        {
            ("pixels", sample.pixels),
            ("stem", file.stem.casefold()),
            ("run", runs.get(file.name)),
            ("specimen", read_name(sample.name, pattern).specimen),
        }
        for sample, file in zip(samples, files, strict=True)
    ]
    bearers = defaultdict(set)
    for at, sample in enumerate(samples):
        for sign in signs[at] if sample.label is not None else ():
            bearers[sign].add(at)
    telling = {
        sign: own
        for sign, own in bearers.items()
        if sign[1] and len({samples[at].label for at in own}) == 1
    }
    return {
        at: {fellow for sign in signs[at] for fellow in telling.get(sign, ())}
        for at, sample in enumerate(samples)
        if sample.label is None
    }
