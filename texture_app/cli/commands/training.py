"""Commands that fit a model or an autoencoder."""

from argparse import Namespace

import texture_app as app
from texture_app.cli.opening import open_folder
from texture_app.cli.options import given, one_recipe, open_unlabelled
from texture_app.cli.outputs import check_output
from texture_app.cli.printing import print_table, progress_bar, say
from texture_app.recipes import DESCRIPTIONS, RECIPES, SETTINGS


def recipes(_: Namespace) -> None:
    print_table(["recipe", ""], DESCRIPTIONS.items())
    print()
    usual = RECIPES["default"].model_dump()
    rows = ([key, str(usual[key]).strip("()").replace(" ", ""), SETTINGS[key]] for key in SETTINGS)
    print_table(["setting", "in default", ""], rows)


def train(arguments: Namespace) -> None:
    recipe = one_recipe(arguments)
    check_output(arguments, "output")
    folders = [
        open_folder(Namespace(**vars(arguments) | {"folder": f}), recipe=recipe)
        for f in arguments.folder
    ]
    unlabelled = open_unlabelled(arguments)
    with progress_bar() as progress:
        model = app.train(
            folders,
            recipe,
            unlabelled=unlabelled,
            autoencoder=arguments.autoencoder,
            progress=progress,
        )
    model.save(arguments.output)
    more = f" and {model.card.unlabelled:,} unlabelled" if model.card.unlabelled else ""
    learnt = f"{len(model.classes)} classes, {model.card.images:,} images{more}"
    say(f"Saved {arguments.output}: {learnt}.")


def pretrain(arguments: Namespace) -> None:
    check_output(arguments, "output")
    options = given(arguments, "steps", "noise", "skips", "seed")
    resume = arguments.output if arguments.resume else None
    collection = open_folder(arguments)
    with progress_bar() as progress:
        done = app.pretrain(
            collection, arguments.output, resume=resume, progress=progress, **options
        )
    steps, loss, _ = done.history[-1]
    say(f"Saved {arguments.output} after {steps:,} steps, at a mean squared error of {loss:.5f}.")
