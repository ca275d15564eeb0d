"""CSV, TSV and XLSX files, as spreadsheets save them, to rows of clean text."""

import csv
import datetime
import io
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from texture_app.data.naming import clean_name, listed
from texture_app.errors import UserError

MAX_SHEET_BYTES = 200 * 10**6
_EXCEL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50
_END = "\uffff"  # a last line of our own, which an unclosed quote swallows
_TEXT_FORMULA = re.compile(r'="(.*)"', re.DOTALL)

Row = list[str]


@dataclass(frozen=True)
class Table:
    header: Row
    rows: dict[int, Row]  # by row number as a spreadsheet shows it; as wide as the header


def read_table(path: Path, is_header: Callable[[Row], bool], needs: str) -> Table:
    """The rows below the first that `is_header`. `needs` names the columns, for the message."""
    first: Row = []
    tables = []
    for grid in _grids(path):
        for number, cells in enumerate(grid[:_HEADER_WITHIN], 1):
            header = list(map(_text, cells))
            first = max(first, [cell for cell in header if cell not in ("", _END)], key=len)
            if is_header(header):
                tables.append(_table(path, header, grid, number))
                break
    if not tables:
        found = f"its columns are {listed(first, 5)[:120]}" if first else "it is empty"
        raise UserError(f"{path.name} needs a header row with {needs}, but {found}. Add one.")
    filled = [table for table in tables if table.rows]
    if any(table != filled[0] for table in filled):
        raise UserError(
            f"{path.name} has several worksheets with {needs}. Keep one, or save it as CSV."
        )
    return (filled or tables)[0]


def _table(path: Path, header: Row, grid: list[Row], header_number: int) -> Table:
    rows = {}
    for number, cells in enumerate(grid[header_number:], header_number + 1):
        if cells == [_END]:
            break
        if cells and cells[-1].endswith(_END):
            raise UserError(
                f"Row {number} of {path.name} opens a quote and never closes it. Mend it."
            )
        row = list(map(_text, cells))
        if any(row[len(header) :]):
            raise UserError(
                f"Row {number} of {path.name} has more cells than the header. Give every column "
                "a name, and put quotes around text that holds the separator."
            )
        row = (row + [""] * len(header))[: len(header)]
        if any(row) and row != header:
            rows[number] = row
    return Table(header, rows)


def _text(cell: str) -> str:
    formula = _TEXT_FORMULA.fullmatch(cell.strip())
    return clean_name(formula[1].replace('""', '"') if formula else cell)


def _grids(path: Path) -> list[list[Row]]:
    """Each way to read the file: a grid for each worksheet, or for each separator."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_SHEET_BYTES + 1)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if len(content) > MAX_SHEET_BYTES:
        raise UserError(
            f"{path.name} is over the limit of {MAX_SHEET_BYTES // 10**6} MB for a sheet. "
            "Remove the columns that are not needed."
        )
    if content.startswith(b"PK\x03\x04"):
        return _worksheets(path, content)

    from charset_normalizer import from_bytes

    text = from_bytes(content, cp_isolation=_EXCEL_ENCODINGS, threshold=1).best()
    if text is None or "\0" in str(text):
        raise _not_a_sheet(path)
    lines = io.StringIO(f"{text}\n{_END}", newline=None).readlines()
    try:
        return [
            list(csv.reader(lines, delimiter=mark, skipinitialspace=True)) for mark in _SEPARATORS
        ]
    except csv.Error as error:
        raise UserError(f"{path.name} has a quote that is never closed. Mend it.") from error


def _worksheets(path: Path, content: bytes) -> list[list[Row]]:
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and validation rules
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            for sheet in sheets:
                sheet.reset_dimensions()  # some writers state a wrong extent
            grids = [[list(map(_shown, row)) for row in sheet.values] for sheet in sheets]
    except Exception as error:  # a damaged workbook fails in the zip, the XML or the schema
        raise _not_a_sheet(path) from error
    for grid in grids:
        width = max(map(len, grid), default=0)
        for row in grid[:_HEADER_WITHIN]:  # so that remarks in an unnamed column are allowed
            row += [""] * (width - len(row))
    return grids


def _shown(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return "" if value is None else str(value)


def _not_a_sheet(path: Path) -> UserError:
    return UserError(
        f"{path.name} is damaged, or is no CSV, TSV or XLSX file. Save it again as XLSX or as "
        "CSV UTF-8."
    )
