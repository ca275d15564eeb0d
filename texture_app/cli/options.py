"""Reading the options that several commands share."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from texture_app.cli.opening import open_folder, skip_notes
from texture_app.cli.printing import say
from texture_app.data.samples import Collection
from texture_app.errors import UserError
from texture_app.recipes import Recipe, make_recipe


def chosen_recipes(arguments: Namespace) -> list[Recipe]:
    settings = given(arguments, "backbone") | key_values(arguments.set)
    names = ",".join(arguments.recipe or ["default"]).split(",")
    return [make_recipe(name.strip(), settings) for name in names]


def one_recipe(arguments: Namespace) -> Recipe:
    recipe, *others = chosen_recipes(arguments)
    if others:
        raise UserError(f"{arguments.command} takes one recipe. Use compare for several.")
    return recipe


def key_values(texts: Sequence[str]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise UserError(f"{text!r} gives no value. Write KEY=VALUE, such as gaussians=32.")
    return {key.strip(): value.strip() for key, _, value in (t.partition("=") for t in texts)}


def given(arguments: Namespace, *keys: str) -> dict[str, Any]:
    """The options that were given, so that the others keep the API's defaults."""
    return {key: value for key in keys if (value := getattr(arguments, key)) is not None}


def open_unlabelled(arguments: Namespace) -> Collection | None:
    """The folder of `--unlabelled`, cut as the labelled one is."""
    if not arguments.unlabelled:
        return None
    own = {"folder": arguments.unlabelled, "labels": None, "pattern": None}
    collection = open_folder(Namespace(**vars(arguments) | own), quietly=True)
    if not collection.samples:
        raise UserError(f"There are no images in {arguments.unlabelled}. Choose another folder.")
    say(*skip_notes(collection))
    return collection
