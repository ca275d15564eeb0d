"""Results on standard output; progress and messages on standard error."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

from texture_app.data.naming import percent
from texture_app.progress import Pace, Progress

Row = Mapping[str, Any]


@contextmanager
def progress_bar() -> Iterator[Progress]:
    pause = 0.2 if sys.stderr.isatty() else 10  # a log file needs few lines
    layout, pace = "{percentage:3.0f}% {bar:20} {desc}", Pace()
    with tqdm(
        total=1, bar_format=layout, leave=False, delay=1, mininterval=pause, miniters=0
    ) as bar:

        def show(stage: str, fraction: float) -> None:
            fraction = max(bar.n, min(fraction, 0.99))
            pace.note(fraction)
            if left := pace.seconds_left(fraction):
                stage += f", about {tqdm.format_interval(left)} left"
            bar.set_description_str(stage, refresh=False)
            bar.update(fraction - bar.n)

        yield Progress(show)


def say(*messages: str) -> None:
    for message in messages:
        print(message, file=sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=1))


def echoed_as_json(rows: Iterable[Row]) -> Iterator[Row]:
    """Passes the rows on, and prints them as one JSON list without holding them."""
    opening = "[\n"
    for row in rows:
        print(opening + json.dumps(row), end="")
        opening = ",\n"
        yield row
    print("[]" if opening == "[\n" else "\n]")


def echoed_as_verdicts(rows: Iterable[Row]) -> Iterator[Row]:
    write = tqdm.write if sys.stderr.isatty() else print  # the first draws the bar again each time
    for row in rows:
        place = "".join(f" {key} {row[key]}" for key in ("page", "leaf") if key in row)
        if "error" in row:
            verdict = f"error: {row['error']}"
        elif row["unknown"]:
            verdict = f"unknown (nearest: {row['nearest']})" if row["nearest"] else "unknown"
        elif "sure_genus" in row:
            verdict = f"{row['sure_genus']}, species uncertain (nearest: {row['nearest']})"
        else:
            verdict = f"{row['label']}\t{percent(row['confidence'])}"
        remarks = " ".join(row[key] for key in ("reason", "notes") if key in row)
        write(f"{row['file']}{place}\t{verdict}\t{remarks}".rstrip())
        yield row


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    cells = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
