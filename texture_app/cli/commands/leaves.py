"""The command that finds and measures leaves."""

from argparse import Namespace
from collections import deque
from collections.abc import Iterable, Iterator

from tqdm import tqdm

from texture_app.cli.outputs import TABLES, check_output
from texture_app.cli.printing import Row, echoed_as_json, progress_bar, say
from texture_app.export.tables import write_table
from texture_app.leaves.measures import COLUMNS, IN_MILLIMETRES, IN_PIXELS, measure_leaves


def leaves(arguments: Namespace) -> None:
    check_output(arguments, "output", *TABLES)
    with progress_bar() as progress:
        rows: Iterable[Row] = measure_leaves(
            *arguments.paths, dpi=arguments.dpi, masks=arguments.masks, progress=progress
        )
        if arguments.json:
            rows = echoed_as_json(rows)
        elif not arguments.output:
            rows = _echoed(rows)
        if arguments.output:
            write_table(arguments.output, rows, COLUMNS)
        deque(rows, maxlen=0)
    if arguments.output:
        say(f"Saved {arguments.output}.")


def _echoed(rows: Iterable[Row]) -> Iterator[Row]:
    for row in rows:
        place = "".join(f" {key} {row[key]}" for key in ("page", "leaf") if key in row)
        if "error" in row:
            said = f"error: {row['error']}"
        else:
            unit, columns = ("mm", IN_MILLIMETRES) if "dpi" in row else ("px", IN_PIXELS)
            area, length, width, perimeter = (row[column] for column in columns)
            said = (
                f"area {area:,.0f} {unit}²\t{length:,.1f} × {width:,.1f} {unit}\t"
                f"perimeter {perimeter:,.1f} {unit}\t{row.get('notes', '')}"
            )
        tqdm.write(f"{row['file']}{place}\t{said}".rstrip())
        yield row
