"""Commands that measure accuracy."""

from argparse import Namespace
from typing import Any

import texture_app as app
from texture_app.cli import printing
from texture_app.cli.opening import open_folder
from texture_app.cli.options import chosen_recipes, given, key_values, one_recipe
from texture_app.cli.outputs import TABLES, check_output
from texture_app.cli.printing import print_json, print_table, progress_bar, say


def evaluate(arguments: Namespace) -> None:
    recipe = one_recipe(arguments)
    check_output(arguments, "report", ".html")
    collection = open_folder(arguments)
    with progress_bar() as progress:
        evaluation = app.evaluate(collection, recipe, **_trial(arguments), progress=progress)
    if arguments.json:
        print_json(evaluation.summary())
    else:
        printing.print_evaluation(evaluation)
    if arguments.report:
        app.write_report(arguments.report, evaluation)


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
    return given(arguments, "protocol", "splits", "rounds", "autoencoder")
