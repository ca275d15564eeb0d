"""One function a command, each a thin layer over the Python API."""

from argparse import Namespace
from collections import deque
from collections.abc import Sequence
from typing import Any

import texture_app as app
from texture_app.cli import printing
from texture_app.cli.outputs import TABLES, check_output
from texture_app.cli.printing import print_json, print_table, progress_bar, say
from texture_app.data.framing import suggest_windows
from texture_app.data.naming import counted
from texture_app.data.readiness import advice
from texture_app.data.samples import Collection
from texture_app.errors import UserError
from texture_app.recipes import DESCRIPTIONS, RECIPES, SETTINGS, Recipe, make_recipe


def ui(arguments: Namespace) -> None:
    from texture_app.ui import launch

    launch(arguments.folder, arguments.port, not arguments.no_browser)


def recipes(_: Namespace) -> None:
    print_table(["recipe", ""], DESCRIPTIONS.items())
    print()
    usual = RECIPES["default"].model_dump()
    rows = ([key, str(usual[key]).strip("()").replace(" ", ""), SETTINGS[key]] for key in SETTINGS)
    print_table(["setting", "in default", ""], rows)


def check(arguments: Namespace) -> None:
    collection = _open(arguments, quietly=True)
    notes = [*collection.notes, *advice(collection)]
    if arguments.json:
        print_json(
            {
                "images": len(collection.samples),
                "classes": collection.classes,
                "specimens": len(collection.specimens),
                "unlabelled": len(collection.samples) - len(collection.labelled),
                "skipped": [vars(skipped) for skipped in collection.skipped],
                "rows_without_image": collection.rows_without_image,
                "images_without_row": collection.images_without_row,
                "notes": notes,
            }
        )
        return
    found = f"Found {counted(len(collection.samples), 'image')}."
    print(found, *notes, *_skips(collection), sep="\n")
    if collection.classes:
        print_table(["class", "images"], collection.classes.items())


def train(arguments: Namespace) -> None:
    recipe = _one_recipe(arguments)
    check_output(arguments, "output")
    collection = _open(arguments)
    if not arguments.windows and (windows := suggest_windows(collection)):
        say(f"These leaves lose detail when used whole. Consider --windows {windows.size}.")
    with progress_bar() as progress:
        model = app.train(collection, recipe, autoencoder=arguments.autoencoder, progress=progress)
    model.save(arguments.output)
    say(f"Saved {arguments.output}: {len(model.classes)} classes, {model.card.images:,} images.")


def evaluate(arguments: Namespace) -> None:
    recipe = _one_recipe(arguments)
    check_output(arguments, "report", ".html")
    collection = _open(arguments)
    with progress_bar() as progress:
        evaluation = app.evaluate(collection, recipe, **_trial(arguments), progress=progress)
    if arguments.json:
        print_json(evaluation.summary())
    else:
        printing.print_evaluation(evaluation)
    if arguments.report:
        app.write_report(arguments.report, evaluation)


def compare(arguments: Namespace) -> None:
    chosen = _recipes(arguments)
    sweep = {key: values.split(",") for key, values in _pairs(arguments.sweep).items()}
    check_output(arguments, "output", *TABLES)
    check_output(arguments, "figure", ".png", ".svg", ".pdf")
    collection = _open(arguments)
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


def classify(arguments: Namespace) -> None:
    from texture_app.model.answers import COLUMNS, Answer

    check_output(arguments, "output", *TABLES)
    tally = dict.fromkeys(("named", "unknown", "unreadable"), 0)

    def count(answer: Answer) -> Answer:
        tally["unreadable" if answer.error else "unknown" if answer.unknown else "named"] += 1
        return answer

    with progress_bar() as progress:
        answers = app.classify(arguments.model, *arguments.paths, progress=progress)
        rows: Any = (answer.row() for answer in map(count, answers))
        if arguments.json:
            rows = printing.echoed_as_json(rows)
        elif not arguments.output:
            rows = printing.echoed_as_verdicts(rows)
        if arguments.output:
            app.write_table(arguments.output, rows, COLUMNS)
        deque(rows, maxlen=0)
    if arguments.output:
        say(f"Saved {arguments.output}: {', '.join(f'{n:,} {how}' for how, n in tally.items())}.")


def pretrain(arguments: Namespace) -> None:
    check_output(arguments, "output")
    options = _given(arguments, "steps", "noise", "skips", "seed")
    resume = arguments.output if arguments.resume else None
    collection = _open(arguments)
    with progress_bar() as progress:
        done = app.pretrain(
            collection, arguments.output, resume=resume, progress=progress, **options
        )
    steps, loss, _ = done.history[-1]
    say(f"Saved {arguments.output} after {steps:,} steps, at a mean squared error of {loss:.5f}.")


def suspects(arguments: Namespace) -> None:
    collection = _open(arguments)
    with progress_bar() as progress:
        rows = [suspect.row() for suspect in app.suspects(collection, progress=progress)]
    if arguments.json:
        print_json(rows)
    elif rows:
        print_table(["file", "why"], ([row["file"], row["reason"]] for row in rows))
    else:
        print("No label is contradicted, and no image is repeated.")


def export(arguments: Namespace) -> None:
    check_output(arguments, "output", *TABLES)
    collection, predictions = _open(arguments), None
    if arguments.model:
        with progress_bar() as progress:
            model = app.load_model(arguments.model)
            predictions = app.predict(collection, model, progress=progress)
    app.export_labels(
        collection, arguments.output, arguments.table, predictions, plain=arguments.plain
    )
    say(f"Saved {arguments.output}.")


def _open(arguments: Namespace, quietly: bool = False) -> Collection:
    with progress_bar() as progress:
        collection = app.open_collection(
            arguments.folder, arguments.labels, arguments.pattern, progress
        )
    cut = {"size": arguments.windows, "count": arguments.window_count}
    if cut := {key: value for key, value in cut.items() if value is not None}:
        with progress_bar() as progress:
            collection = app.cut_collection(collection, app.Windows(**cut), progress=progress)
    if not quietly:
        say(*collection.notes, *_skips(collection))
        if len(collection.classes) > 1 and not getattr(arguments, "splits", None):
            say(*advice(collection))
    return collection


def _skips(collection: Collection) -> list[str]:
    return [f"Skipped {skipped.file}: {skipped.reason}" for skipped in collection.skipped]


def _recipes(arguments: Namespace) -> list[Recipe]:
    settings = _given(arguments, "backbone") | _pairs(arguments.set)
    names = ",".join(arguments.recipe or ["default"]).split(",")
    return [make_recipe(name.strip(), settings) for name in names]


def _one_recipe(arguments: Namespace) -> Recipe:
    recipe, *others = _recipes(arguments)
    if others:
        raise UserError(f"{arguments.command} takes one recipe. Use compare for several.")
    return recipe


def _pairs(texts: Sequence[str]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise UserError(f"{text!r} gives no value. Write KEY=VALUE, such as gaussians=32.")
    return {key.strip(): value.strip() for key, _, value in (t.partition("=") for t in texts)}


def _trial(arguments: Namespace) -> dict[str, Any]:
    return _given(arguments, "protocol", "splits", "rounds", "autoencoder")


def _given(arguments: Namespace, *keys: str) -> dict[str, Any]:
    """The options that were given, so that the others keep the API's defaults."""
    return {key: value for key in keys if (value := getattr(arguments, key)) is not None}
