"""Delimited text and workbooks, as spreadsheets and R save them, to rows of clean text."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from texture_app.data.naming import clean_name, listed
from texture_app.data.workbooks import Row, TooLarge, Worksheet, is_workbook, worksheets
from texture_app.errors import UserError

SHEET_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods"})
MAX_SHEET_BYTES, MAX_ROWS, MAX_CELLS = 50 * 10**6, 300_000, 4_000_000
_EXCEL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_OTHER_ENCODING = (
    "name its encoding (--encoding), such as mac-roman, windows-1250 or windows-1251, or save it "
    "as CSV UTF-8"
)
_SEPARATORS = ",;\t| "
_HEADER_WITHIN = 50
_END = "\uffff"  # a last line of our own, which an unclosed quote swallows
_TEXT_FORMULA = re.compile(r'="(.*)"', re.DOTALL)
_ESCAPED_QUOTE = re.compile(r'\\"(?![,;\t|\r\n]|$| ")')  # R's way; not the end of a Windows path

IsHeader = Callable[[Row], bool]


@dataclass(frozen=True)
class Table:
    header: Row
    rows: dict[int, Row]  # by row number as a spreadsheet shows it; as wide as the header
    code_page: str | None = None  # what text that is not Unicode was read as

    def encoding_note(self, name: str, names: Iterable[str]) -> str | None:
        """How text that is not Unicode was read, with the `names` in it first."""
        if not self.code_page:
            return None
        cells = (*names, *self.header, *(cell for row in self.rows.values() for cell in row))
        accented = dict.fromkeys(cell[:60] for cell in cells if not cell.isascii())
        read = f"{name} is not Unicode, and was read as {self.code_page}: {listed(accented, 8)}"
        return f"{read}. If that looks wrong, {_OTHER_ENCODING}." if accented else None


def read_table(path: Path, is_header: IsHeader, needs: str, encoding: str | None = None) -> Table:
    """The rows below the first that `is_header`. `needs` names the columns, for the message.

    `encoding` is that of text that is not Unicode; without it, that is Windows-1252.
    """
    first: Row = []

    def heads(cells: Row) -> bool:
        nonlocal first
        first = max(first, [cell for cell in cells if cell not in ("", _END)], key=len)
        return is_header(cells)

    content, code_page = _content(path), None
    try:
        if is_workbook(content):
            tables = _workbook_tables(path, content, heads)
        else:
            text, code_page = _decoded(path, content, encoding)
            del content
            tables = _text_tables(path, text, heads)
    except TooLarge:
        raise _too_large(path) from None
    if not tables:
        found = f"its columns are {listed(first, 5)[:120]}" if first else "it is empty"
        garbled = code_page and not found.isascii()
        remedy = f"It was read as {code_page}: {_OTHER_ENCODING}" if garbled else "Add one"
        raise UserError(f"{path.name} needs a header row with {needs}, but {found}. {remedy}.")
    filled = [table for table in tables if table.rows]
    if any(table != filled[0] for table in filled):
        raise UserError(
            f"{path.name} has several worksheets with {needs}. Keep one, or save it as CSV."
        )
    return replace((filled or tables)[0], code_page=code_page)


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_SHEET_BYTES + 1)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if len(content) > MAX_SHEET_BYTES:
        raise _too_large(path)
    return content


def _decoded(path: Path, content: bytes, encoding: str | None) -> tuple[str, str | None]:
    """The text, and its code page unless it is Unicode. No short sheet shows which that is."""
    from charset_normalizer import from_bytes

    match = from_bytes(content, cp_isolation=_EXCEL_ENCODINGS, threshold=1).best()
    text = None if match is None or "\0" in str(match) else str(match)
    if match is not None and text is not None and match.encoding.startswith("utf"):
        return text, None
    if encoding:
        try:
            return content.decode(encoding), encoding
        except LookupError:
            cause = f"There is no encoding called '{encoding}'"
        except UnicodeError:
            cause = f"{path.name} is not in the encoding {encoding}"
    elif text is not None:
        return text, "Windows-1252"
    elif b"\0" in content:
        raise _not_a_sheet(path)
    else:
        cause = f"The encoding of {path.name} is neither Unicode nor Windows-1252"
    raise UserError(f"{cause}. Please {_OTHER_ENCODING}.")


def _text_tables(path: Path, text: str, is_header: IsHeader) -> list[Table]:
    quoted = text.startswith('"')
    lines = io.StringIO(
        _ESCAPED_QUOTE.sub('""', text) if quoted else text, newline=None
    ).readlines()
    lines += [_END]

    def rows(separator: str) -> Iterator[Row]:
        return csv.reader(lines, delimiter=separator, skipinitialspace=True)

    for separator in _SEPARATORS:
        number = None
        with suppress(csv.Error):  # quotes only pair up under the right separator
            number = _header_number(rows(separator), is_header)
        if number:
            try:
                grid = _grid(Worksheet(rows(separator), []))
            except csv.Error as error:
                raise UserError(
                    f"{path.name} has a quote that is never closed. Mend it."
                ) from error
            return [_table(path, _without_row_names(grid, number, quoted), number)]
    return []


def _without_row_names(grid: list[Row], header_number: int, quoted: bool) -> list[Row]:
    """R's `write.table` starts each row with a name, for which the header has no cell."""
    header, body = grid[header_number - 1], [row for row in grid[header_number:-1] if row]
    names = {row[0] for row in body}
    if (
        all(len(row) == len(header) + 1 for row in body)
        and any(row[-1] for row in body)
        and len(names) == len(body)
        and (quoted or all(map(str.isdigit, names)))
    ):
        header.insert(0, "")
    return grid


def _workbook_tables(path: Path, content: bytes, is_header: IsHeader) -> list[Table]:
    try:
        grids = list(map(_grid, worksheets(content)))
    except TooLarge:
        raise
    except Exception as error:  # a damaged workbook fails in the zip, the XML or the schema
        if "encrypted" in str(error) or "EncryptedPackage".encode("utf-16-le") in content:
            raise UserError(f"{path.name} needs a password. Save a copy without one.") from error
        raise _not_a_sheet(path) from error
    tables = []
    for grid in grids:
        if number := _header_number(grid, is_header):
            width = len(grid[number - 1])  # remarks in further, unnamed columns are allowed
            tables.append(_table(path, [row[:width] for row in grid], number))
    return tables


def _grid(sheet: Worksheet) -> list[Row]:
    """Clean text, with merged cells filled down. Equal cells share a string, to save memory."""
    grid: list[Row] = []
    cleaned: dict[str, str] = {}
    cells = filled = 0
    for row in sheet.rows:
        while len(row) > 64 and not any(row[-16:]):  # formatting reaches far beyond the last value
            del row[-16:]
        if not any(row):
            grid.append([])
            continue
        grid.append([c and (cleaned.get(c) or cleaned.setdefault(c, _text(c))) for c in row])
        cells, filled = cells + len(row), filled + 1
        if cells > MAX_CELLS or filled > MAX_ROWS + _HEADER_WITHIN:
            raise TooLarge
    for column, top, bottom in sheet.merges:
        if top < len(grid) and column < len(grid[top]):
            for row in filter(None, grid[top + 1 : bottom + 1]):
                row += [""] * (column + 1 - len(row))
                row[column] = grid[top][column]
    return grid


def _header_number(rows: Iterable[Row], is_header: IsHeader) -> int | None:
    numbered = enumerate(islice(rows, _HEADER_WITHIN), 1)
    return next((n for n, cells in numbered if is_header(list(map(_text, cells)))), None)


def _table(path: Path, grid: list[Row], header_number: int) -> Table:
    header, rows = list(map(clean_name, grid[header_number - 1])), {}
    if sum(map(bool, grid)) * len(header) > 2 * MAX_CELLS:  # short rows are filled up below
        raise _too_large(path)
    for number, row in enumerate(grid[header_number:], header_number + 1):
        if row == [_END]:
            break
        if row and row[-1].endswith(_END):
            raise UserError(
                f"Row {number} of {path.name} opens a quote and never closes it. Mend it."
            )
        if any(row[len(header) :]):
            raise UserError(
                f"Row {number} of {path.name} has more cells than the header. Give every column "
                "a name, and put quotes around text that holds the separator."
            )
        if any(row):
            row[len(header) :] = [""] * (len(header) - len(row))  # cut or filled
            if row != header:
                rows[number] = row
    return Table(header, rows)


def _text(cell: str) -> str:
    """Without stray spaces. The lines of a remark stay lines."""
    if formula := _TEXT_FORMULA.fullmatch(cell.strip()):
        cell = formula[1].replace('""', '"')
    text = "\n".join(map(clean_name, cell.strip().split("\n")))
    return cell if text == cell else text


def _too_large(path: Path) -> UserError:
    return UserError(
        f"{path.name} is over the limits for a sheet: {MAX_SHEET_BYTES // 10**6} MB, "
        f"{MAX_ROWS:,} rows and {MAX_CELLS:,} cells. Remove what is not about these images."
    )


def _not_a_sheet(path: Path) -> UserError:
    return UserError(
        f"{path.name} is damaged, or is no CSV, TSV, XLSX, XLS or ODS file. Save it again as XLSX "
        "or as CSV UTF-8."
    )
