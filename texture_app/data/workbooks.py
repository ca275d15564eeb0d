"""XLSX, XLS and ODS workbooks to rows of the text that their visible worksheets show."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from texture_app.data.cell_formats import shown

MAX_XML_BYTES = 200 * 10**6
UNCALCULATED = "#UNCALCULATED!"  # for a formula that was saved without its result
_ZIP, _COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_MERGED = re.compile(rb"<(?:\w+:)?mergeCell\s+ref=[\"']([A-Z\d:]+)")
_NO_RESULT = re.compile(
    rb'<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><f[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)
_TABLE, _OFFICE, _STYLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("table", "office", "style", "text")
)
_MOST_REPEATS = 16_384  # a worksheet's width; longer runs only pad it to its end

Row = list[str]
Merge = tuple[int, int, int]  # a column, and its first and last row, from 0


class TooLarge(Exception):
    pass


@dataclass(frozen=True)
class Worksheet:
    rows: Iterable[Row]
    merges: list[Merge]  # complete once the rows have been read


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _COMPOUND_FILE))


def worksheets(content: bytes) -> Iterator[Worksheet]:
    if content.startswith(_COMPOUND_FILE):
        return _xls(content)
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(m.file_size for m in archive.infolist() if m.filename.endswith(".xml")) > MAX_XML_BYTES:
        raise TooLarge
    return _ods(archive) if "content.xml" in archive.namelist() else _xlsx(content)


def _xlsx(content: bytes) -> Iterator[Worksheet]:
    import openpyxl
    from openpyxl.utils import range_boundaries

    def text(cell: Any, uncalculated: set[str]) -> str:
        if cell.value is None:
            return UNCALCULATED if getattr(cell, "coordinate", "") in uncalculated else ""
        return shown(cell.value, cell.number_format)

    with warnings.catch_warnings(action="ignore"):  # about styles and validation rules
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        for sheet in book.worksheets:
            if sheet.sheet_state != "visible":
                continue
            sheet.reset_dimensions()  # some writers state a wrong extent
            # openpyxl gives merges only when it loads every cell, at 400 bytes each.
            with sheet._get_source() as source:
                xml = source.read()
            ranges = [range_boundaries(found.decode()) for found in _MERGED.findall(xml)]
            uncalculated = {found.decode() for found in _NO_RESULT.findall(xml)}
            del xml
            rows = ([text(cell, uncalculated) for cell in row] for row in sheet.rows)
            yield Worksheet(rows, [(left - 1, top - 1, low - 1) for left, top, _, low in ranges])


def _xls(content: bytes) -> Iterator[Worksheet]:
    import xlrd

    book = xlrd.open_workbook(file_contents=content, formatting_info=True, logfile=io.StringIO())

    def text(cell: Any) -> str:
        value = cell.value
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[value]
        if cell.ctype == xlrd.XL_CELL_DATE:
            moment = xlrd.xldate_as_datetime(value, book.datemode)
            value = moment if value >= 1 else moment.time()
        form = cell.xf_index and book.format_map[book.xf_list[cell.xf_index].format_key].format_str
        return shown(bool(value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else value, form or "")

    for sheet in book.sheets():
        if not sheet.visibility:
            merges = [(left, top, below - 1) for top, below, left, _ in sheet.merged_cells]
            yield Worksheet((list(map(text, row)) for row in sheet.get_rows()), merges)


def _ods(archive: zipfile.ZipFile) -> Iterator[Worksheet]:
    """An ODS cell holds the text that it shows, so no format needs applying."""
    hidden = set()
    with archive.open("content.xml") as source:
        events = ElementTree.iterparse(source, ["start", "end"])
        for event, element in events:
            if event == "end" and element.find(f"*[@{_TABLE}display='false']") is not None:
                hidden.add(element.get(f"{_STYLE}name"))
            elif event == "start" and element.tag == f"{_TABLE}table":
                merges: list[Merge] = []
                if element.get(f"{_TABLE}style-name", "") not in hidden:
                    yield Worksheet(_ods_rows(events, merges), merges)


def _ods_rows(events: Iterator[tuple[str, Any]], merges: list[Merge]) -> Iterator[Row]:
    number = blank = 0
    for event, element in events:
        if event == "end" and element.tag == f"{_TABLE}table":
            return
        if event != "end" or element.tag != f"{_TABLE}table-row":
            continue
        row: Row = []
        for cell in element:
            if (height := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                merges.append((len(row), number, number + height - 1))
            repeats = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
            row += [_ods_text(cell)] * min(repeats, _MOST_REPEATS - len(row))
        repeats = int(element.get(f"{_TABLE}number-rows-repeated", 1))
        number += repeats
        element.clear()
        if any(row):
            yield from ([] for _ in range(blank))
            yield from (list(row) for _ in range(repeats))
        blank = 0 if any(row) else blank + repeats


def _ods_text(cell: ElementTree.Element) -> str:
    if date := cell.get(f"{_OFFICE}date-value"):
        return date.replace("T", " ").removesuffix(" 00:00:00")
    for gap in (
        *cell.iter(f"{_TEXT}s"),
        *cell.iter(f"{_TEXT}tab"),
        *cell.iter(f"{_TEXT}line-break"),
    ):
        gap.text = " "
    lines = ["".join(paragraph.itertext()) for paragraph in cell.findall(f"{_TEXT}p")]
    return "\n".join(lines) or cell.get(f"{_OFFICE}value", "")
