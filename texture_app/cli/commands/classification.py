"""Commands that put new images to a model."""

from argparse import Namespace
from collections import deque
from typing import Any

import texture_app as app
from texture_app.cli import printing
from texture_app.cli.outputs import TABLES, check_output
from texture_app.cli.printing import progress_bar, say


def classify(arguments: Namespace) -> None:
    from texture_app.model.prediction import COLUMNS, Prediction

    check_output(arguments, "output", *TABLES)
    tally = dict.fromkeys(("named", "unknown", "unreadable"), 0)

    def count(answer: Prediction) -> Prediction:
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
