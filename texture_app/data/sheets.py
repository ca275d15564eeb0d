"""Label sheets: which columns mean what, and which image each row is about."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

from texture_app.data.naming import clean_name, listed, stem_of, unify_case
from texture_app.data.samples import Sample
from texture_app.data.tables import Row, Table, read_table
from texture_app.errors import UserError

# By role: our own name, which always wins, then tiers of names, the likeliest first.
_HEADERS = {
    "file": (
        "file",
        "filepath path imagepath relativepath caminho pfad",
        "filename files imagefile imagefilename arquivo nomedoarquivo ficheiro datei dateiname",
        "image imagename imageid img photo picture scan imagem foto bild",
    ),
    "label": (
        "label",
        "species scientificname speciesname taxon taxonname labels especie nomecientifico art "
        "artname rotulo",
        "class classname category classe klasse",
    ),
    "specimen": (
        "specimen",
        "specimenid specimennumber specimenno especime exemplar",
        "leafid individual individuo plantid sampleid catalognumber occurrenceid amostra",
    ),
    "page": ("page", "pagina seite"),
    "genus": ("genus", "genero gattung"),
}
_MISSING = frozenset({"", "NA", "N/A", "n/a", "#N/A", "#NV", "#N/D", "NaN", "nan", "NULL"})


@dataclass(frozen=True)
class SheetRow:
    number: int = field(compare=False)
    file: str = field(compare=False)
    page: int | None = field(compare=False)
    label: str | None
    specimen: str | None
    columns: Mapping[str, str] = field(compare=False)


def read_sheet(path: Path) -> list[SheetRow]:
    table = read_table(
        path,
        lambda row: all(_candidates(row, role) for role in ("file", "label")),
        "the columns file and label",
    )
    roles = {role: at for role in _HEADERS if (at := _column(path, table, role)) is not None}
    genus = roles.pop("genus", None)
    if roles["label"] in _candidates(table.header, "label", tiers=1):
        genus = None  # a column that is called label is taken as it stands
    extra = {name: at for at, name in enumerate(table.header) if name and at not in roles.values()}
    rows = []
    for number, cells in table.rows.items():
        given = {role: cells[at] for role, at in roles.items() if cells[at] not in _MISSING}
        if genus is not None and re.fullmatch(r"[a-z-]+", given.get("label", "")):
            given["label"] = f"{cells[genus]} {given['label']}".strip()  # alba alone is many plants
        page = re.fullmatch(r"0*([1-9]\d{0,5})([.,]0+)?", given.get("page", ""))
        if "page" in given and not page:
            raise UserError(
                f"Row {number} of {path.name} has the page '{given['page']}'. Write a whole "
                "number from 1, or leave it empty."
            )
        rows.append(
            SheetRow(
                number,
                given.get("file", ""),
                int(page[1]) if page else None,
                given.get("label"),
                given.get("specimen"),
                {name: cells[at] for name, at in extra.items()},
            )
        )
    labels = unify_case([row.label for row in rows])
    return [replace(row, label=label) for row, label in zip(rows, labels, strict=True)]


def match_rows(
    sheet: Path, rows: Sequence[SheetRow], samples: Sequence[Sample]
) -> tuple[dict[int, SheetRow], list[SheetRow]]:
    """The row for each position in `samples` that has one, and the rows that match no image."""
    finder = _FileFinder(sample.name for sample in samples)
    positions = defaultdict(list)
    for position, sample in enumerate(samples):
        positions[sample.name].append(position)

    found = [(row, *finder.find(row.file)) for row in rows]
    best_fit: dict[str, int] = defaultdict(int)
    for _, names, fit in found:
        for name in names:
            best_fit[name] = max(best_fit[name], fit)

    matched: dict[int, SheetRow] = {}
    unmatched = []
    for row, names, fit in found:
        names = [name for name in names if best_fit[name] == fit]
        if len(names) > 1:
            raise UserError(
                f"Row {row.number} of {sheet.name} is ambiguous: {row.file} could be "
                f"{listed(names)}. Write its folder and extension too."
            )
        pages = [
            at
            for name in names
            for at in positions[name]
            if row.page in (None, samples[at].page or 1)
        ]
        if not pages:
            unmatched.append(row)
        for position in pages:
            if (earlier := matched.setdefault(position, row)) != row:
                what = "labels" if earlier.label != row.label else "specimens"
                raise UserError(
                    f"Rows {earlier.number} and {row.number} of {sheet.name} give {row.file} "
                    f"different {what}. Keep one of them."
                )
    return matched, unmatched


class _FileFinder:
    """Finds a file from a path written on another computer, in any case, or with no extension."""

    def __init__(self, names: Iterable[str]) -> None:
        self._ending: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self._folders: set[str] = set()
        for name in dict.fromkeys(names):
            *folders, base = self._parts(name)
            self._folders.update(folders)
            for start, last in product(range(len(folders) + 1), {base, stem_of(base)}):
                self._ending[(*folders[start:], last)].append(name)

    def find(self, written: str) -> tuple[list[str], int]:
        """The names that end most like the written path, and how many parts of it agree."""
        parts = self._parts(written)
        for start in range(len(parts)):
            if names := self._ending.get(tuple(parts[start:])):
                agreeing = len(parts) - start
                exact = [name for name in names if name == written]
                whole = [name for name in names if name.count("/") + 1 == agreeing]
                if start and parts[start - 1] in self._folders:
                    break  # oak/1.png is never elm/1.png
                return exact or whole or names, agreeing
        return [], 0

    @staticmethod
    def _parts(path: str) -> list[str]:
        parts = (clean_name(part).casefold() for part in re.split(r"[\\/]", path.strip("\"'")))
        return [part for part in parts if part not in ("", ".", "..")]


def _candidates(header: Row, role: str, tiers: int | None = None) -> list[int]:
    keys = [re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFD", h.lower())) for h in header]
    for tier in _HEADERS[role][:tiers]:
        if found := [at for at, key in enumerate(keys) if key in tier.split()]:
            return found
    return []


def _column(path: Path, table: Table, role: str) -> int | None:
    found = _candidates(table.header, role)
    if any(len({row[at] for at in found}) > 1 for row in table.rows.values()):
        raise UserError(
            f"{path.name} is ambiguous: the {role} could be in the columns "
            f"{' or '.join(table.header[at] for at in found)}. Name exactly one of them '{role}'."
        )
    return found[0] if found else None
