"""Commands that put new images to a model."""

import os
from argparse import Namespace
from collections import deque
from pathlib import Path
from typing import Any

import texture_app as app
from texture_app.cli import printing
from texture_app.cli.outputs import TABLES, check_output
from texture_app.cli.printing import progress_bar, say
from texture_app.data.naming import clean_name


def classify(arguments: Namespace) -> None:
    from texture_app.model.prediction import COLUMNS, Prediction

    check_output(arguments, "output", *TABLES)
    tally = dict.fromkeys(("named", "unknown", "unreadable"), 0)

    def count(answer: Prediction) -> Prediction:
        tally["unreadable" if answer.error else "unknown" if answer.unknown else "named"] += 1
        return answer

    with progress_bar() as progress:
        answers = app.classify(
            arguments.model, *arguments.paths, only=_species(arguments.only), progress=progress
        )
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


def _species(given: str | None) -> list[str] | None:
    if given is None:
        return None
    is_file = os.path.isfile(given)  # noqa: PTH113 (Path's raises on a long list of names)
    names = (
        Path(given).read_text("utf-8-sig", "replace").splitlines() if is_file else given.split(",")
    )
    return list(map(clean_name, names))
