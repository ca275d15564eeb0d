"""How often species that a model never learnt are refused, by image and by specimen."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from benchmarks.bench import Bench, Table, percent
from texture_app.data.samples import Sample
from texture_app.model.prediction import joint_novelty
from texture_app.model.training import Trainer
from texture_app.recipes import make_recipe

STRANGER_SHARE = 0.25
FEW_SPECIES = 3


def strangers(bench: Bench) -> Table:
    classes = list(bench.trial.collection.classes)
    for count in (len(classes) - round(STRANGER_SHARE * len(classes)), FEW_SPECIES):
        rounds = []
        for number, split in enumerate(bench.trial.splits):
            learnt = set(np.random.default_rng(number).choice(classes, count, replace=False))
            train, test = bench.sides(split)
            rounds.append(_refusals(bench, [s for s in train if s.label in learnt], test))
        for unit, shares in zip(("image", "specimen"), np.mean(rounds, 0), strict=True):
            yield {
                "Species learnt": f"{count} of {len(classes)}, by {unit}",
                "Known refused": percent(shares[0]),
                "Strangers refused": percent(shares[1]),
                "Strangers, at a limit that refuses 5% of the known": percent(shares[2]),
            }


def _refusals(bench: Bench, train: list[Sample], test: list[Sample]) -> list[list[float]]:
    recipe = make_recipe(bench.recipes[0] if bench.recipes else "default")
    model = Trainer(train, bench.extractor).fit(recipe)
    novelty = model.score(test, bench.extractor).novelty
    by_specimen = defaultdict(list)
    for sample, own in zip(test, novelty, strict=True):
        by_specimen[sample.label in model.classes, sample.specimen].append(own)
    joint = np.array([joint_novelty(own, model.detector.margin) for own in by_specimen.values()])
    return [
        _shares(novelty, [sample.label in model.classes for sample in test]),
        _shares(joint, [known for known, _ in by_specimen]),
    ]


def _shares(novelty: np.ndarray, known: Sequence[bool]) -> list[float]:
    own, other = novelty[np.array(known)], novelty[~np.array(known)]
    return [refused.mean() for refused in (own > 0, other > 0, other > np.quantile(own, 0.95))]
