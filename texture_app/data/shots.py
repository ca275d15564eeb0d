"""Files that their names show to be shots of one leaf, where nobody has said which are."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from texture_app.data.levels import telling_folders
from texture_app.data.naming import stem_of

_LONGEST_RUN, _LATEST_START, _HIGHEST_COUNT = 8, 3, 12
_COUNTED = re.compile(
    r"(.+?)(?:[ _.-]+\(?|\()(\d{1,2}|[a-h])\)?"  # ny1079-01-3, oak 7 (2)
    r"|(.*\d)([a-h])"  # leaf7b
    r"|(.*\d.*[^\W\d])(\d{1,2})",  # 1079_shot3
    re.IGNORECASE,
)
_DATE_OR_TIME = re.compile(r"((19|20)\d\d([-_.]\d\d){2}|\d\d\.\d\d\.\d\d)$")
# These number leaves or photos, and not the shots of a leaf.
_RUNNING = re.compile(
    r"(.*[\W_])?(img|dsc[nf]?|pxl|image|photo|pic|scan|leaf|sample|specimen|plant|tree|folha"
    r"|blatt)[\W_]*",
    re.IGNORECASE,
)


def shots_of_one_leaf(labels: Mapping[str, str | None]) -> dict[str, str]:
    """For each file that has fellows, a name for their leaf. `labels` are by file name.

    Fellows differ only in a short counter at the end, or have one name in different folders.
    """
    parts = {name: _split_counter(stem_of(name)) for name in labels}
    # An unlabelled shot belongs with its labelled fellows.
    beside = {name: (name.rpartition("/")[0], parts[name][0]) for name in labels}
    known = {beside[name]: label for name, label in labels.items() if label}
    scopes = {n: label or known.get(beside[n]) or beside[n][0] for n, label in labels.items()}

    counters: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for name, (prefix, counter) in parts.items():
        counters[scopes[name]][prefix].add(counter)
    runs = _runs(counters)

    leaves = {}
    places = defaultdict(set)
    for name, (prefix, _) in parts.items():
        scope, stem = scopes[name], stem_of(name)
        leaves[name] = f"{scope}/{prefix if (scope, prefix) in runs else stem}"
        places[leaves[name]].add((str(telling_folders(name)).casefold(), stem))
    return {name: leaf for name, leaf in leaves.items() if len(places[leaf]) > 1}


def _split_counter(stem: str) -> tuple[str, int]:
    found = _COUNTED.fullmatch(stem)
    if not found or _DATE_OR_TIME.search(stem):
        return stem, 0
    prefix, counter = filter(None, found.groups())
    if _RUNNING.fullmatch(prefix) and not re.search(r"\d.*(img|image|photo|pic|scan)", prefix):
        return stem, 0
    return prefix, int(counter) if counter.isdigit() else ord(counter.lower()) - ord("a") + 1


def _runs(counters: Mapping[str, Mapping[str, set[int]]]) -> set[tuple[str, str]]:
    """The small runs, but for any that is just a species numbered from 1."""
    small = {
        scope: [
            prefix
            for prefix, counts in own.items()
            if 1 < len(counts) <= _LONGEST_RUN
            and min(counts) <= _LATEST_START
            and max(counts) <= _HIGHEST_COUNT
            and _shape(prefix).casefold() != scope.replace("_", " ").casefold()
        ]
        for scope, own in counters.items()
    }
    usual = sum(len(prefixes) > 1 for prefixes in small.values()) > len(small) / 2
    shapes = {scope: Counter(map(_shape, own)) for scope, own in counters.items()}
    return {
        (scope, prefix)
        for scope, prefixes in small.items()
        for prefix in prefixes
        if prefixes[1:] or shapes[scope][_shape(prefix)] > 1 or (usual and "#" in _shape(prefix))
    }


def _shape(prefix: str) -> str:
    return re.sub(r"\d+", "#", prefix).replace("_", " ")
