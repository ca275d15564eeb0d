"""How well the labelling bench asks, refuses and doubts. The files' labels play the botanist."""

from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.bench import Bench, Table
from texture_app import api
from texture_app.data.samples import Collection, Sample
from texture_app.insight.kernel import ImageKernel
from texture_app.insight.suggestions import Suggester
from texture_app.insight.suspects import find_suspects
from texture_app.model.training import Trainer
from texture_app.recipes import make_recipe

LABELS_A_CLASS = 3
STRANGER_SHARE = 0.25
MISLABELLED_SHARE = 0.05


def labelling(bench: Bench) -> Table:
    samples = bench.trial.samples
    classes = sorted({str(sample.label) for sample in samples})
    everything = api.image_kernel(Collection(bench.folder, samples))
    budget, strangers = LABELS_A_CLASS * len(classes), round(STRANGER_SHARE * len(classes))
    wrong = max(1, round(MISLABELLED_SHARE * len({sample.specimen for sample in samples})))
    read = round(1.25 * wrong)

    rounds = []
    for number, split in enumerate(bench.trial.splits):
        rng = np.random.default_rng(number)
        train, test = bench.sides(split)
        # The queue sees the training side only, as the test side measures what it taught.
        suggester = Suggester(api.image_kernel(Collection(bench.folder, tuple(train))))
        shuffled = [train[at] for at in rng.permutation(len(train))]
        first = list({sample.label: sample.specimen for sample in shuffled}.values())
        asked = list(zip(range(budget), _asked(suggester, first), strict=False))
        by_chance = list(dict.fromkeys([*first, *(sample.specimen for sample in shuffled)]))
        left_out = set(rng.choice(classes, strangers, replace=False))
        few = set(rng.choice(classes, min(3, len(classes) - 1), replace=False))
        rounds.append(
            [
                100 * _accuracy(bench, train, {name for _, name in asked}, test),
                100 * _accuracy(bench, train, set(by_chance[:budget]), test),
                _until_all_are_found(train, _asked(suggester, [])),
                _until_all_are_found(train, iter(dict.fromkeys(s.specimen for s in shuffled))),
                *_refusals(bench, [s for s in train if s.label not in left_out], test),
                *_refusals(bench, [s for s in train if s.label in few], test)[:2],
                _found_among_suspects(everything, classes, wrong, read, rng),
            ]
        )
    titles = (
        f"Accuracy after {budget} specimens, in the queue's order, %",
        "The same in random order, %",
        f"Specimens labelled until all {len(classes)} species are found",
        "The same in random order",
        f"{strangers} species left out: their images refused, %",
        "Images of the known species refused, %",
        "The left-out ones refused, were the limit moved to refuse 5% of the known, %",
        "A model of three species: images of the others refused, %",
        "Images of those three refused, %",
        f"Of {wrong} mislabelled specimens, found among the first {read} suspects",
    )
    for title, values in zip(titles, np.array(rounds).T, strict=True):
        yield {
            "Measure": title,
            "Mean": f"{values.mean():.1f}",
            "Range": f"{values.min():.1f} to {values.max():.1f}",
        }


def _asked(suggester: Suggester, first: Sequence[str]) -> Iterator[str]:
    """The specimens in the order that someone who follows the queue labels them."""
    yield from first
    named = set(first)
    samples = suggester.kernel.samples
    while queue := suggester.suggest(
        [s.label if s.specimen in named else None for s in samples]
    ).queue:
        named.add(queue[0].specimen)
        yield queue[0].specimen


def _accuracy(bench: Bench, train: list[Sample], named: set[str], test: list[Sample]) -> float:
    model = Trainer([s for s in train if s.specimen in named], bench.extractor).fit(make_recipe())
    answers = np.take(model.classes, model.score(test, bench.extractor).log_probabilities.argmax(1))
    return float((answers == [sample.label for sample in test]).mean())


def _until_all_are_found(samples: Sequence[Sample], order: Iterator[str]) -> int:
    labels = {sample.specimen: sample.label for sample in samples}
    missing, count = set(labels.values()), 0
    while missing:
        missing.discard(labels[next(order)])
        count += 1
    return count


def _refusals(bench: Bench, train: list[Sample], test: list[Sample]) -> list[float]:
    model = Trainer(train, bench.extractor).fit(make_recipe())
    novelty = model.score(test, bench.extractor).novelty
    known = np.array([sample.label in model.classes for sample in test])
    own, other = novelty[known], novelty[~known]
    return [
        100 * refused.mean() for refused in (other > 0, own > 0, other > np.quantile(own, 0.95))
    ]


def _found_among_suspects(
    kernel: ImageKernel, classes: Sequence[str], wrong: int, read: int, rng: np.random.Generator
) -> int:
    truth = {sample.specimen: sample.label for sample in kernel.samples}
    swapped = {
        str(name): str(rng.choice([label for label in classes if label != truth[name]]))
        for name in rng.choice(list(truth), wrong, replace=False)
    }
    suspects = find_suspects(kernel, [swapped.get(s.specimen, s.label) for s in kernel.samples])
    return len({suspect.samples[0].specimen for suspect in suspects[:read]} & set(swapped))
