"""Commands that measure accuracy."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import texture_app as app
from texture_app.cli.opening import open_folder, skip_notes
from texture_app.cli.options import chosen_recipes, given, key_values, one_recipe, open_unlabelled
from texture_app.cli.outputs import TABLES, check_output
from texture_app.cli.printing import print_json, print_table, progress_bar, say
from texture_app.data.columns import find_column
from texture_app.data.naming import percent
from texture_app.data.samples import Collection
from texture_app.errors import UserError
from texture_app.evaluation.breakdown import higher_taxa, require_known
from texture_app.evaluation.comparison import conditions
from texture_app.export.evaluation_tables import answer_rows
from texture_app.export.methods import tally_remarks
from texture_app.recipes import Recipe

if TYPE_CHECKING:
    from texture_app.evaluation.results import Evaluation


def evaluate(arguments: Namespace) -> None:
    recipe = one_recipe(arguments)
    collection, unlabelled = _opened(arguments, recipe=recipe), open_unlabelled(arguments)
    with progress_bar() as progress:
        evaluation = app.evaluate(
            collection, recipe, **_trial(arguments), unlabelled=unlabelled, progress=progress
        )
    autoencoder = arguments.autoencoder and arguments.autoencoder.absolute()
    _give(evaluation.with_options(autoencoder=autoencoder), arguments)


def test(arguments: Namespace) -> None:
    model = app.load_model(arguments.model)
    collection = _opened(arguments, quietly=True)
    say(*collection.notes, *skip_notes(collection))
    with progress_bar() as progress:
        evaluation = app.evaluate_model(model, collection, progress=progress)
    _give(evaluation.with_options(model=arguments.model.absolute()), arguments)


def compare(arguments: Namespace) -> None:
    chosen = chosen_recipes(arguments)
    sweep = {key: values.split(",") for key, values in key_values(arguments.sweep).items()}
    check_output(arguments, "output", *TABLES)
    check_output(arguments, "figure", ".png", ".svg", ".pdf")
    collection = open_folder(arguments)
    with progress_bar() as progress:
        comparison = app.compare(collection, chosen, sweep, **_trial(arguments), progress=progress)
    rows = comparison.rows()
    if arguments.json:
        print_json(rows)
    else:
        gap = "{difference:+.1%} ({difference_low:+.1%} to {difference_high:+.1%})"
        print(conditions(rows))
        print_table(
            ["variant", "accuracy", "against the first (95% interval)", "seconds"],
            ([r["variant"], f"{r['accuracy']:.1%}", gap.format(**r), r["seconds"]] for r in rows),
        )
        say(*dict.fromkeys(note for result in comparison.evaluations for note in result.notes))
    if arguments.output:
        app.write_table(arguments.output, rows)
    if arguments.figure:
        from texture_app.plots.comparison import comparison_figure
        from texture_app.plots.figures import save_figure

        save_figure(comparison_figure(comparison), arguments.figure)


def _trial(arguments: Namespace) -> dict[str, Any]:
    return given(arguments, "protocol", "splits", "rounds", "hold_out", "autoencoder")


def _opened(
    arguments: Namespace, quietly: bool = False, recipe: Recipe | None = None
) -> Collection:
    """What could not be given at the end is refused before the long work."""
    check_output(arguments, "report", ".html")
    check_output(arguments, "output", *TABLES)
    figures: Path | None = arguments.figures
    if figures:
        inside = Namespace(**vars(arguments), first=figures / "answers.csv")
        check_output(inside, "first", ".csv")
    collection = open_folder(
        arguments, quietly, None if getattr(arguments, "splits", None) else recipe
    )
    if figures and figures.resolve().is_relative_to(collection.root):
        raise UserError(f"Figures in {figures} would join the images. Choose a folder elsewhere.")
    if not getattr(arguments, "splits", None):  # which may bring other labels and columns
        for column in arguments.by:
            find_column(collection.samples, column)
        if arguments.rank != "species" and collection.labelled:
            require_known(higher_taxa(collection.labelled, arguments.rank), arguments.rank)
    return collection


def _give(evaluation: "Evaluation", arguments: Namespace) -> None:
    evaluation = evaluation.at_rank(arguments.rank)
    asked = [find_column(evaluation.samples, column) for column in arguments.by]
    if arguments.json:
        print_json(evaluation.summary(*asked))
    else:
        _print(evaluation, list(dict.fromkeys(filter(None, [evaluation.held_out, *asked]))))
    if arguments.report:
        app.write_report(arguments.report, evaluation, columns=asked)
    if arguments.output:
        app.write_table(arguments.output, answer_rows(evaluation))
    if arguments.figures:
        app.write_figures(arguments.figures, evaluation, arguments.figure_format)


def _print(evaluation: "Evaluation", columns: list[str]) -> None:
    print(f"{evaluation.protocol}. {evaluation.how}", *tally_remarks(evaluation))
    print(*evaluation.notes, "", sep="\n")
    print(f"Accuracy by image:    {evaluation.accuracy}")
    print(f"Accuracy by specimen: {evaluation.specimen_accuracy}")
    print(f"Refused as unknown:   {percent(evaluation.refused, 1)}, scored by their nearest class")
    print(f"Specimens refused:    {percent(evaluation.specimens_refused, 1)}")
    print(f"Wrong, not refused:   {percent(evaluation.wrong_and_not_refused, 1)}\n")
    for column in columns:
        values = evaluation.by_column(column)
        print_table(
            [column, "images", "specimens", "species", "refused", "accuracy"],
            (
                [v.value, v.images, v.specimens, v.species, percent(v.refused, 1), v.accuracy]
                for v in values
            ),
        )
        print()
    metrics = ("recall", "precision", "f1")
    rows = [
        [row.label, row.tested, *(percent(getattr(row, metric), 1) for metric in metrics)]
        for row in evaluation.by_class
    ]
    rows.append(["macro mean", "", *(percent(evaluation.macro(metric), 1) for metric in metrics)])
    print_table(["class", "tested", *metrics], rows)
    print("\nConfusion matrix: a row for each true class, a column for each answer")
    numbered = list(enumerate(zip(evaluation.classes, evaluation.confusion, strict=True), 1))
    print_table(
        ["", *(str(number) for number, _ in numbered)],
        (
            [f"{number} {label}", *(n or "." for n in counts)]
            for number, (label, counts) in numbered
        ),
    )
