"""What unlabelled images gain, each time beside the same recipe without them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from benchmarks.bench import Bench, Table, percent
from texture_app.data.samples import Split
from texture_app.evaluation.learning_curve import thinned
from texture_app.evaluation.trials import run_trial
from texture_app.evaluation.validation import Trial
from texture_app.recipes import make_recipe

LABELLED = (1, 2, 3, 4)  # specimens a species
STRANGER_SHARE = 0.2
FEWEST, TESTED_SHARE = 3, 0.3  # of a species' specimens, in the uneven pool and in its test


def unlabelled(bench: Bench) -> Table:
    for size in LABELLED:
        yield _row(bench, f"{size} a species", [thinned(bench.trial, size, 0)])
    uneven = [_uneven(bench.trial, seed) for seed in range(len(bench.trial.splits))]
    yield _row(bench, "1 a species; an uneven pool with strangers", uneven)


def _row(bench: Bench, title: str, trials: Sequence[Trial]) -> dict[str, object]:
    recipe = make_recipe(bench.recipes[0] if bench.recipes else "default")
    both = [recipe.changed(unlabelled=0), recipe]
    plain, taught = zip(*(run_trial(trial, both, bench.extractor) for trial in trials), strict=True)
    before, after = (np.concatenate([e.correct for e in side]).mean() for side in (plain, taught))
    return {
        "Labelled specimens": title,
        "Without": percent(before),
        "With": percent(after),
        "Share of the errors left": f"{(1 - after) / (1 - before):.2f}" if before < 1 else "",
        "Mean confidence": percent(np.concatenate([e.confidence for e in taught]).mean()),
        "Refused": percent(np.concatenate([e.novelty > 0 for e in taught]).mean()),
    }


def _uneven(trial: Trial, seed: int) -> Trial:
    """Each species has a random number of specimens in the pool, and some species no label."""
    rng = np.random.default_rng(seed)
    classes = list(trial.collection.classes)
    strangers = rng.choice(classes, round(STRANGER_SHARE * len(classes)), replace=False)
    named, pooled, tested = set(), set(), set()
    for label in classes:
        own = rng.permutation(sorted({s.specimen for s in trial.samples if s.label == label}))
        most = round((1 - TESTED_SHARE) * len(own))
        pooled |= {*own[: rng.integers(min(FEWEST, most), most + 1)]}
        if label not in strangers:
            named.add(own[0])
            tested |= {*own[most:]}
    labelled = [s for s in trial.samples if s.specimen in named | tested]
    others = [replace(s, label=None) for s in trial.samples if s.specimen in pooled - named]
    train, test = (
        tuple(at for at, sample in enumerate(labelled) if sample.specimen in side)
        for side in (named, tested)
    )
    collection = replace(trial.collection, samples=(*labelled, *others))
    return replace(trial, collection=collection, splits=(Split(train, test),))
