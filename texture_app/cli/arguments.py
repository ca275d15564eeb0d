"""The commands and their options."""

from argparse import ArgumentParser
from pathlib import Path
from typing import NoReturn

from texture_app import __version__


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")


def build_parser() -> ArgumentParser:
    parser: ArgumentParser = _Parser(
        prog="texture-app", description="Recognise plants by their texture."
    )
    parser.add_argument("--version", action="version", version=f"texture-app {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(function: str, summary: str, *shared: ArgumentParser) -> ArgumentParser:
        subject, name = function.split(".")
        added = commands.add_parser(name, help=summary, description=summary, parents=shared)
        added.set_defaults(subject=subject)
        return added

    folder, json, recipe, trial = _folder(), _json(), _recipe(), _trial()

    ui = command("page.ui", "Open the app in a browser.")
    ui.add_argument("folder", nargs="?", help="a folder of images to open")
    ui.add_argument("--port", type=int)
    ui.add_argument("--no-browser", action="store_true")

    command(
        "collection.check", "List a folder's classes, specimens and unreadable files.", folder, json
    )
    command("training.recipes", "List the recipes and their settings.")

    train = command("training.train", "Train a model on all labelled images.", _folder("+"), recipe)
    train.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL")

    evaluate = command(
        "evaluation.evaluate", "Measure a recipe's accuracy.", folder, recipe, trial, _results()
    )
    for learner in (train, evaluate):
        learner.add_argument("--unlabelled", metavar="FOLDER", help="more images to learn from")

    model = ArgumentParser(add_help=False)
    model.add_argument("model", type=Path)
    command(
        "evaluation.test", "Test a model on another labelled folder.", model, folder, _results()
    )

    compare = command(
        "evaluation.compare", "Compare recipes on the same splits.", folder, recipe, trial, json
    )
    compare.add_argument(
        "--sweep", action="append", default=[], metavar="KEY=A,B", help="values of a setting to try"
    )
    compare.add_argument("-o", "--output", type=Path, metavar="TABLE", help="a .csv or .xlsx file")
    compare.add_argument("--figure", type=Path, help="a .png, .svg or .pdf file")

    classify = command("classification.classify", "Name the images in files and folders.", json)
    classify.add_argument("model", type=Path)
    classify.add_argument(
        "--only",
        metavar="SPECIES",
        help="answer among these: A,B or a text file with a name a line",
    )
    classify.add_argument("paths", nargs="+", metavar="path")
    classify.add_argument("-o", "--output", type=Path, metavar="TABLE", help="a .csv or .xlsx file")

    leaves = command("leaves.leaves", "Find and measure the leaves in files and folders.", json)
    leaves.add_argument("paths", nargs="+", metavar="path")
    leaves.add_argument("--masks", type=Path, metavar="FOLDER", help="write a PNG for each image")
    leaves.add_argument("--dpi", type=float, help="the resolution, in place of the files' own")
    leaves.add_argument("-o", "--output", type=Path, metavar="TABLE", help="a .csv or .xlsx file")

    pretrain = command("training.pretrain", "Train an autoencoder; labels are not needed.", folder)
    pretrain.add_argument("-o", "--output", type=Path, required=True, metavar="AUTOENCODER")
    pretrain.add_argument("--steps", type=int)
    pretrain.add_argument("--noise", type=float, help="learn to remove noise of this size, 0 to 1")
    pretrain.add_argument("--no-skips", dest="skips", action="store_false")
    pretrain.add_argument("--seed", type=int)
    pretrain.add_argument("--resume", action="store_true", help="go on training the output file")

    command("collection.suspects", "List doubtful labels and repeated images.", folder, json)

    export = command("collection.export", "Write a folder's labels as a table.", folder)
    export.add_argument(
        "-o", "--output", type=Path, required=True, metavar="TABLE", help="a .csv or .xlsx file"
    )
    export.add_argument(
        "--table", choices=("images", "specimens", "darwin-core", "symbiota"), default="images"
    )
    export.add_argument("--model", type=Path, help="add this model's suggestions")
    export.add_argument(
        "--term",
        action="append",
        default=[],
        metavar="TERM=VALUE",
        help="a Darwin Core term for every specimen, as basisOfRecord=PreservedSpecimen",
    )
    export.add_argument("--plain", action="store_true", help="CSV for a database, not for Excel")

    embed = command("collection.embed", "Write a vector for each image, for statistics.", folder)
    embed.add_argument(
        "-o", "--output", type=Path, required=True, metavar="TABLE", help="a .csv or .xlsx file"
    )
    embed.add_argument("--model", type=Path, help="take this model's view of the images")

    checklist = command("collection.checklist", "Choose the checklist of names, or show it.")
    change = checklist.add_mutually_exclusive_group()
    change.add_argument("file", nargs="?", help="a Darwin Core taxon table, or its zip")
    change.add_argument("--remove", action="store_true")

    names = command("names.names", "List the stored names; export, attach or restore them.", json)
    actions = names.add_subparsers(dest="action", metavar="ACTION")
    export = actions.add_parser("export", help="write them as a label sheet")
    attach = actions.add_parser("attach", help="copy them to a folder that holds their images")
    leave = actions.add_parser("leave", help="stop offering them to a folder")
    actions.add_parser("restore", help="mend a damaged label database from its backups")
    for action in (export, attach, leave):
        action.add_argument("id", help="as listed")
    for action in (attach, leave):
        action.add_argument("folder")
    export.add_argument("-o", "--output", type=Path, required=True, metavar="TABLE")
    attach.add_argument("--dry-run", action="store_true", help="only show what it would do")
    return parser


def _folder(count: str | None = None) -> ArgumentParser:
    options = ArgumentParser(add_help=False)
    options.add_argument("folder", nargs=count, help="a folder or zip of images")
    options.add_argument("--labels", metavar="SHEET", help="a table of file, label and specimen")
    options.add_argument("--encoding", metavar="NAME", help="the sheet's, as in windows-1250")
    options.add_argument("--pattern", help="how file names are read, as in {species}_{specimen}_*")
    options.add_argument(
        "--windows", type=int, metavar="PIXELS", help="cut whole leaves into windows of this size"
    )
    options.add_argument("--window-count", type=int, metavar="N", help="at most N windows a leaf")
    return options


def _json() -> ArgumentParser:
    options = ArgumentParser(add_help=False)
    options.add_argument("--json", action="store_true", help="print one JSON value")
    return options


def _recipe() -> ArgumentParser:
    options = ArgumentParser(add_help=False)
    options.add_argument(
        "--recipe", action="append", metavar="NAME", help="see `texture-app recipes`"
    )
    options.add_argument("--backbone", metavar="TIMM_NAME")
    options.add_argument("--autoencoder", type=Path, metavar="FILE")
    options.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    return options


def _results() -> ArgumentParser:
    options = _json()
    add = options.add_argument
    add("--report", type=Path, metavar="HTML", help="also write a report")
    add("-o", "--output", type=Path, metavar="TABLE", help="each image's answer, as .csv or .xlsx")
    add("--figures", type=Path, metavar="FOLDER", help="write every figure, with its numbers")
    add("--figure-format", choices=("png", "svg", "pdf"), default="png")
    add("--by", action="append", default=[], metavar="COLUMN", help="give its values' accuracies")
    add("--rank", choices=("species", "genus", "family"), default="species", help="to read by")
    return options


def _trial() -> ArgumentParser:
    options = ArgumentParser(add_help=False)
    how = options.add_mutually_exclusive_group()
    how.add_argument(
        "--protocol",
        metavar="NAME",
        help="grouped-5-fold (the default), specimen-halves, random-halves, kth-3-train, "
        "kth-1-train or dtd",
    )
    how.add_argument("--splits", type=Path, metavar="CSV", help="a file of fixed splits")
    how.add_argument(
        "--hold-out", metavar="COLUMN", help="test each of its values by a model of the others"
    )
    options.add_argument("--rounds", type=int, metavar="N", help="run the first N splits")
    return options
