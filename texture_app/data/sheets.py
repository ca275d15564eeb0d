"""Label sheets: which columns mean what."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from texture_app.data.binomials import with_genus, with_infraspecific
from texture_app.data.naming import clean_name, listed, unify_case
from texture_app.data.tables import Table, read_table
from texture_app.data.workbooks import UNCALCULATED, Row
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
    ),
    "epithet": (
        "specificepithet epithet speciesepithet epiteto epitetoespecifico artepitheton sp",
    ),
    "class": ("class classname category classe klasse",),
    "specimen": (
        "specimen",
        "specimenid specimennumber specimenno especime exemplar",
        "leafid individual individuo plantid sampleid catalognumber amostra",
    ),
    "occurrence": ("occurrenceid",),
    "page": ("page", "pagina seite"),
    "genus": ("genus", "genero gattung genericname genusname"),
    "infraspecific": ("infraspecificepithet",),
    "rank": ("taxonrank",),
}
_LABEL_ROLES = ("label", "epithet", "class")  # the first that a sheet has gives its labels
_EPITHET_HEADERS = {"species", "speciesname", "especie", "art", "artname"}
_DARWIN_CORE = {
    "occurrenceid",
    "basisofrecord",
    "kingdom",
    "phylum",
    "taxonrank",
    "specificepithet",
}
_TAXONOMIC_CLASS = re.compile(r"\w+(opsida|phyceae|mycetes|cotyledon(eae|es|ae))", re.IGNORECASE)
MISSING = frozenset({"", "NA", "N/A", "n/a", "#N/A", "#NV", "#N/D", "NaN", "nan", "NULL"})
_ERROR = re.compile(r"#[¡¿]?[^\W\d_][\w/]*[!?]|#(N/[ADB]|NV|Н/Д|GETTING_DATA)|Err:\d{3}|#{3,}")


@dataclass(frozen=True)
class SheetRow:
    number: int = field(compare=False)
    file: str = field(compare=False)
    page: int | None = field(compare=False)
    label: str | None
    specimen: str | None
    columns: Mapping[str, str] = field(compare=False)  # all but file, page, label and specimen
    error: str | None = field(default=None, compare=False)  # such as #REF!, in place of a value


class Sheet(list[SheetRow]):
    """A sheet's rows, and sentences on what the user should check in how they were read."""

    notes: tuple[str, ...] = ()


def read_sheet(path: Path, encoding: str | None = None) -> Sheet:
    """`encoding` is that of a text file that is not Unicode; without it, that is Windows-1252."""
    table = read_table(path, _is_header, "the columns file and label", encoding)
    roles = _roles(path, table)
    keys = list(map(_key, table.header))
    own = {
        at
        for role, at in roles.items()
        if role in ("file", "page") or keys[at] in ("label", "specimen")
    }
    kept = _distinct_names(table.header, own)
    is_epithet = "label" in roles and keys[roles["label"]] in _EPITHET_HEADERS
    rows, bare = [], []
    for number, cells in table.rows.items():
        written = {role: clean_name(cells[at]) for role, at in roles.items()}
        errors = {text for text in written.values() if _ERROR.fullmatch(text)}
        given = {
            r: text for r, text in written.items() if text not in MISSING and text not in errors
        }
        label = _label(given, is_epithet)
        if label and "genus" in roles and "genus" not in given and label[0].islower():
            bare.append(str(number))
            label = None if _ERROR.fullmatch(written["genus"]) else label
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
                label,
                given.get("specimen") or given.get("occurrence"),
                {name: cells[at] for name, at in kept.items()},
                min(errors, default=None),
            )
        )
    labels = unify_case([row.label for row in rows])
    sheet = Sheet(
        row if row.label == label else replace(row, label=label)
        for row, label in zip(rows, labels, strict=True)
    )
    notes = [
        table.encoding_note(path.name, filter(None, labels)),
        _error_note(path, [row for row in rows if row.error]),
        bare and f"Rows of {path.name} with an epithet but no genus: {listed(bare, 8)}.",
    ]
    sheet.notes = tuple(note for note in notes if isinstance(note, str))
    return sheet


def _label(given: Mapping[str, str], is_epithet: bool) -> str | None:
    genus = given.get("genus", "")
    if "label" in given:
        return with_genus(genus, given["label"], is_epithet)
    if "epithet" in given:
        name = with_genus(genus, given["epithet"], is_epithet=True)
        return with_infraspecific(name, given.get("rank", ""), given.get("infraspecific", ""))
    return given.get("class")


def _error_note(path: Path, rows: list[SheetRow]) -> str | None:
    if not rows:
        return None
    named = listed((f"row {row.number} ({row.error})" for row in rows), 8)
    uncalculated = any(row.error == UNCALCULATED for row in rows)
    remedy = " Open it in a spreadsheet and save it, to calculate its formulas." * uncalculated
    return f"Cells of {path.name} that hold an error were read as empty: {named}.{remedy}"


def _is_header(row: Row) -> bool:
    return bool(_candidates(row, "file")) and any(_candidates(row, role) for role in _LABEL_ROLES)


def _roles(path: Path, table: Table) -> dict[str, int]:
    """The column of each role that counts in this sheet."""
    wanted = [role for role in _HEADERS if _candidates(table.header, role)]
    keys = set(map(_key, table.header))
    if "label" in keys:  # it is taken as it stands, unless it is the only column of epithets
        unused = {"epithet", "class", "infraspecific", "rank"}
        unused |= set() if _labels_are_epithets(table) else {"genus"}
    elif {"label", "epithet"} & set(wanted):
        unused = {"class"}
    else:
        unused = {"genus", "infraspecific", "rank"}
    roles = {role: _column(path, table, role) for role in wanted if role not in unused}
    if "class" in roles:
        classes = {row[roles["class"]] for row in table.rows.values()} - MISSING
        is_rank = _key(table.header[roles["class"]]) in ("class", "classe", "klasse")
        taxonomic = keys & {"genus", "family"} and any(map(_TAXONOMIC_CLASS.fullmatch, classes))
        if is_rank and (keys & _DARWIN_CORE or taxonomic):
            raise UserError(
                f"{path.name} has no species: its column {table.header[roles['class']]} is Darwin "
                "Core's rank. Add scientificName, or name the column to learn 'label'."
            )
    return roles


def _labels_are_epithets(table: Table) -> bool:
    """Whether all are in lower case, and one of them would merge plants of two genera."""
    others = [name for name in table.header if _key(name) != "label"]
    genus, label = (_candidates(table.header, role) for role in ("genus", "label"))
    if not genus or _candidates(others, "label") or _candidates(others, "epithet"):
        return False
    pairs = {(row[label[0]], row[genus[0]]) for row in table.rows.values()}
    names = [name for name, of in pairs if MISSING.isdisjoint((name, of))]
    return len(set(names)) < len(names) and not any(name[0].isupper() for name in names)


def _distinct_names(header: Row, left_out: set[int]) -> dict[str, int]:
    """The named columns. A repeated name is numbered, so that no column is lost."""
    seen: Counter[str] = Counter()
    columns = {}
    for at, name in enumerate(header):
        if name and at not in left_out:
            seen[name] += 1
            columns[name if seen[name] == 1 else f"{name} ({seen[name]})"] = at
    return columns


def _key(name: str) -> str:
    term = re.sub(r"^(dwc:|https?://.*/)", "", name.lower())
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFD", term))


def _candidates(header: Iterable[str], role: str) -> list[int]:
    keys = list(map(_key, header))
    has_ranks = not {*_DARWIN_CORE, "genus"}.isdisjoint(keys)  # of which `species` is only one
    if role == "label" and has_ranks and "label" not in keys and "scientificname" in keys:
        return [at for at, key in enumerate(keys) if key == "scientificname"]
    for tier in _HEADERS[role]:
        if found := [at for at, key in enumerate(keys) if key in tier.split()]:
            return found
    return []


def _column(path: Path, table: Table, role: str) -> int:
    found = _candidates(table.header, role)
    if any(len({row[at] for at in found}) > 1 for row in table.rows.values()):
        role = "label" if role in _LABEL_ROLES else role
        raise UserError(
            f"{path.name} is ambiguous: the {role} could be in the columns "
            f"{' or '.join(table.header[at] for at in found)}. Name exactly one of them '{role}'."
        )
    return found[0]
