"""Rows to CSV or XLSX files in which text stays the text that it was."""

import csv
import datetime
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from texture_app.errors import UserError
from texture_app.storage import atomic_write

XLSX_ROWS = 1_048_576
_LONGEST_LITERAL = 255  # Excel refuses longer text in a formula
_GUARD = "\u200b"  # invisible, no start of a formula, and dropped when a sheet is read
_MONTH = "(jan|fe[bv]|m[aä]r|a[pb]r|ma[yi]|ju[nl]|aug|ago|se[pt]|o[ckau]t|nov|de[cz])[a-zç]{0,6}"
_RUNS = re.compile(r"\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?\d*[.,]?\d+")
_ALTERED = re.compile(
    rf"(?=.*\d)(\d|[\W_]|e|t|[ap]m|r\$|{_MONTH})++|true|false|wahr|falsch|verdadeiro|falso|#.*",
    re.IGNORECASE,
)
# Where the list separator is a semicolon, Excel starts a new cell there, even within quotes.
_RUNS_AFTER_SPLIT = re.compile(r"(?<=[;\t\r\n])(?=[\s\"]*[=+\-@])")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_table(
    path: Path | str,
    rows: Iterable[Mapping[str, Any]],
    columns: Sequence[str] | None = None,
    *,
    plain: bool = False,
) -> None:
    """Write rows as a table.

    Args:
        path: A .csv or .xlsx file.
        rows: The cells of each row, by column.
        columns: If given, rows stream and their other keys are left out.
        plain: CSV for a database: text like 007 is written bare, and only formulas are guarded.
    """
    path = Path(path)
    require_table_suffix(path)
    if columns is None:
        rows = list(rows)
        columns = list(dict.fromkeys(chain.from_iterable(rows)))
    header = columns
    lines = chain([header], ([_value(row.get(name)) for name in header] for row in rows))
    with atomic_write(path) as scratch:
        if path.suffix.lower() == ".csv":
            _write_csv(scratch, lines, plain)
        else:
            _write_xlsx(scratch, lines, header)


def require_table_suffix(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise UserError(f"Cannot write a table as {path.name}. End its name with .csv or .xlsx.")


def _value(value: Any) -> str | float | datetime.date | None:
    value = value.item() if hasattr(value, "item") else value  # numpy's scalars
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, datetime.datetime):
        value = value.isoformat(timespec="seconds")  # a worksheet knows no time zones
    if value is None or isinstance(value, int | float | datetime.date):
        return value
    text = "; ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return _NOT_IN_XML.sub("\ufffd", text)


def _write_csv(path: Path, lines: Iterator[Sequence[Any]], plain: bool) -> None:
    with path.open("w", encoding="utf-8" if plain else "utf-8-sig", newline="") as file:
        csv.writer(file).writerows(
            [_as_text(cell, plain) if isinstance(cell, str) else cell for cell in line]
            for line in lines
        )


def _as_text(text: str, plain: bool) -> str:
    if plain and _NUMBER.fullmatch(text):  # a southern latitude is no formula
        return text
    text = _RUNS_AFTER_SPLIT.sub(_GUARD, text)
    if not (_RUNS.match(text) or (not plain and _ALTERED.fullmatch(text))):
        return text
    if len(text) > _LONGEST_LITERAL:
        return _GUARD + text
    return '="{}"'.format(text.replace('"', '""'))


def _write_xlsx(path: Path, lines: Iterator[Sequence[Any]], header: Sequence[str]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Table")
    sheet.freeze_panes = "A2"
    for number, name in enumerate(header, 1):
        sheet.column_dimensions[get_column_letter(number)].width = max(18, len(name) + 2)

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, _GUARD + value if value.startswith('="') else value)
        text.data_type, text.number_format = "s", "@"  # never a formula, even once edited
        return text

    try:
        for number, line in enumerate(lines, 1):
            if number > XLSX_ROWS:
                raise UserError(f"A worksheet holds {XLSX_ROWS:,} rows at most. Write a CSV file.")
            sheet.append(list(map(cell, line)))
        sheet.close()
    except BaseException:
        # Left open, openpyxl's temporary file fails again when it is collected, with a traceback.
        for stream in (sheet._rows, sheet._writer):
            with suppress(Exception):
                stream.close()
        with suppress(Exception):
            sheet._writer.cleanup()
        raise
    book.save(content := io.BytesIO())  # nor does it close a zip that it could not write
    path.write_bytes(content.getbuffer())
