"""How well the labelling bench asks and doubts. The files' labels play the botanist."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from benchmarks.bench import Bench, Table
from texture_app import api
from texture_app.data.samples import Collection, Sample
from texture_app.insight.kernel import ImageKernel
from texture_app.insight.suggestions import Suggester
from texture_app.insight.suspects import find_suspects
from texture_app.model.training import Trainer
from texture_app.recipes import make_recipe

LABELS_A_CLASS = (2, 3)
MISLABELLED_SHARE = 0.05


def labelling(bench: Bench) -> Table:
    samples = bench.trial.samples
    classes = sorted({str(sample.label) for sample in samples})
    everything = api.image_kernel(Collection(bench.folder, samples))
    budgets = [each * len(classes) for each in LABELS_A_CLASS]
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
        asked = list(islice(_asked(suggester, first), budgets[-1]))
        by_chance = list(dict.fromkeys([*first, *(sample.specimen for sample in shuffled)]))
        rounds.append(
            [
                *(a for n in budgets for a in _accuracies(bench, train, set(asked[:n]), test)),
                _accuracies(bench, train, set(by_chance[: budgets[-1]]), test)[0],
                _until_all_are_found(train, _asked(suggester, [])),
                _until_all_are_found(train, iter(dict.fromkeys(s.specimen for s in shuffled))),
                _found_among_suspects(everything, classes, wrong, read, rng),
            ]
        )
    titles = (
        *(
            title
            for n in budgets
            for title in (
                f"Accuracy after {n} specimens, in the queue's order, %",
                "The same, trained without the unlabelled images, %",
            )
        ),
        f"Accuracy after {budgets[-1]} specimens, in random order, %",
        f"Specimens labelled until all {len(classes)} species are found",
        "The same in random order",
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


def _accuracies(
    bench: Bench, train: list[Sample], named: set[str], test: list[Sample]
) -> list[float]:
    """In percent, with the rest of the training side as unlabelled images, and without it."""
    labelled = [sample for sample in train if sample.specimen in named]
    trainer, found = Trainer(labelled, bench.extractor, unlabelled=train), []
    for recipe in (make_recipe(), make_recipe().changed(unlabelled=0)):
        model = trainer.fit(recipe)
        best = model.score(test, bench.extractor).log_probabilities.argmax(1)
        found.append(100 * np.mean(np.take(model.classes, best) == [s.label for s in test]))
    return found


def _until_all_are_found(samples: Sequence[Sample], order: Iterator[str]) -> int:
    labels = {sample.specimen: sample.label for sample in samples}
    missing, count = set(labels.values()), 0
    while missing:
        missing.discard(labels[next(order)])
        count += 1
    return count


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
