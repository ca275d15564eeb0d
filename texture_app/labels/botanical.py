"""Botanical names as people write them, taken apart."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from texture_app.data.naming import clean_name

_RANKS = {
    **dict.fromkeys(("subsp", "ssp", "subspecies", "nothosubsp"), "subsp."),
    **dict.fromkeys(("var", "variety", "nothovar"), "var."),
    **dict.fromkeys(("f", "fo", "forma"), "f."),
    "subvar": "subvar.",
}
_RANK_WORDS = {"subsp.": "subspecies", "var.": "variety", "subvar.": "subvariety", "f.": "form"}
# Words of working names and of English ones, which have the form of a Latin name too.
_NOT_LATIN = re.compile(
    r"class|species|morpho\w*|group|type|taxon|sample|specimen|leaf|leaves|plant|tree|unknown"
    r"|unidentified|other|not|red|white|black|green|yellow|blue|grey|gray|silver|golden|common|wild"
    r"|sweet|oak|maple|elm|ash|birch|beech|alder|willow|poplar|aspen|pine|fir|spruce|larch|cedar|yew"
    r"|lime|linden|plane|sycamore|cherry|apple|pear|plum|chestnut|walnut|hazel|holly|ivy|hornbeam"
    r"|rowan|hawthorn|hickory|laurel|palm|fern|grass|moss|rose|fig|olive|gum|\w+berry|\w+wood",
    re.IGNORECASE,
)
_NO_NAME = re.compile(r"(spp?\.? )?(indet|indeterminate|undet|undetermined)\.?", re.IGNORECASE)

_WORD = r"[a-zë]{2,}(?:-[a-zë]+)*(?![\w.])"
_SIGN = r"(?:× ?|x )"
_DOUBT = re.compile(r"(?:^| )(cf|cfr|aff)(?:\. ?| )|\(?(\?)\)?", re.IGNORECASE)
_BREADTH = re.compile(r" ((?i:agg)|s\. ?l|s\. ?s|s\. ?str|s\. ?lat|sensu lato|sensu stricto)\.?$")
_CULTIVAR = re.compile(r" (?:(?:cv|Cv\b|CV\b)\.? ?['‘\"]?([^'’\"]+)['’\"]?|['‘\"“](.+)['’\"”])$")
_FORMULA = re.compile(rf"(\S+ {_WORD}.*?) {_SIGN}((?:[A-Z]\w*\.? ?)?{_WORD}.*)", re.IGNORECASE)
_NAME = re.compile(
    rf"(?P<genus_sign>{_SIGN})?(?P<genus>{_WORD})"
    r"(?: (?P<open>(?:spp?|indet)\b\.?)(?: ?(?P<new>nov\b\.?))?(?: ?(?P<number>\w{1,3}))?$"
    r"|(?: spp?(?P<joined>\d{1,3})$)"
    rf"| (?P<sign>{_SIGN})?(?P<epithet>{_WORD}))?(?P<rest>(?: .*)?)",
    re.IGNORECASE,
)
# "F." is an initial, and a capitalised word after "f." is the next author.
_BELOW = re.compile(
    rf"(.*?) (f(?=\.? ?[a-z])|(?i:{'|'.join(rank for rank in _RANKS if rank != 'f')}))"
    rf"(?:\. ?| )(?!ex |et )((?i:{_WORD}))(.*)"
)
_PARTICLE = (
    r"(?:de|da|du|von|van|der|den|la|le|ex|et|in|non|auct\.|hort\.|sensu|emend\.|al\.|f\.|&)"
)
_AUTHOR = r"(?:d')?[A-ZÀ-ÞĀ-Ž][^\s\d_]*"
_AUTHORS = re.compile(rf"(?: \(?(?:{_PARTICLE}|{_AUTHOR}|1[7-9]\d\d|20\d\d)[),]*)*")
# What only a citation has, or one of the commonest authors whose names are not abbreviated.
_CITATION = re.compile(
    r"\.|&|\) \w|, \d{4}| (ex|et) |^(L|DC|Aiton|Arnold|Baker|Blume|Britton|Bunge|Carri[eè]re|Chaix"
    r"|Crantz|Diels|Dode|Du Roi|Ducke|Fernald|Greene|Hance|Hayata|Kunth|Kuntze|Kurz|Link|Linnaeus"
    r"|Maire|Makino|Marshall|Mattos|Miller|Moench|Nakai|Nees|Pax|Pursh|Regel|Rehder|Roth|Schott"
    r"|Siebold|Spach|Vahl|Walter|Wight)$"
)
_MISAPPLIED = re.compile(r"\b(auct|non|sensu)\b|^hort\.$")


@dataclass(frozen=True)
class BotanicalName:
    genus: str  # or the family, if the name goes no further
    epithet: str = ""
    rank: str = ""  # of `lower_epithet`, abbreviated
    lower_epithet: str = ""
    cultivar: str = ""
    hybrid: str = ""  # which part bears the sign: "genus" or "epithet"
    other_parent: str = ""  # in a hybrid formula
    authors: str = ""
    doubt: str = ""  # cf., aff. or ?
    qualifier: str = ""  # sp., sp. nov., agg., s.l. or s.s.
    number: str = ""  # of a morphospecies, as in "sp. 2"

    @property
    def is_family(self) -> bool:
        return self.genus.endswith("aceae")

    @property
    def is_cited(self) -> bool:
        """Whether `authors` are surely the name's own, and no cultivar, site or misuse of it."""
        return bool(_CITATION.search(self.authors)) and not _MISAPPLIED.search(self.authors)

    @property
    def taxon_rank(self) -> str:
        """In Darwin Core's words. A hybrid formula has none."""
        if self.other_parent:
            return ""
        if self.cultivar or self.lower_epithet:
            return "cultivar" if self.cultivar else _RANK_WORDS.get(self.rank, "infraspecificname")
        return "species" if self.epithet else "family" if self.is_family else "genus"

    @property
    def canonical(self) -> str:
        """Without authors and qualifiers."""
        words = (
            "×" * (self.hybrid == "genus"),
            self.genus,
            "×" * (self.hybrid == "epithet"),
            self.epithet,
            self.rank,
            self.lower_epithet,
            self.other_parent and f"× {self.other_parent}",
            self.cultivar and f"'{self.cultivar}'",
        )
        return " ".join(filter(None, words))

    @property
    def taxon(self) -> "BotanicalName":
        """Equal for all spellings of one determination. The hybrid sign is no part of a name."""
        qualifier = "" if self.qualifier == "sp." else self.qualifier
        return replace(
            self, hybrid="", authors="", qualifier=qualifier, cultivar=self.cultivar.lower()
        )


def is_no_name(label: str) -> bool:
    return bool(_NO_NAME.fullmatch(label))


@lru_cache(maxsize=50_000)
def parse_name(label: str) -> BotanicalName | None:
    """None for a code, a working name or a common English one. Only the form is judged."""
    text = re.sub(r"^\d+[.)]? ", "", clean_name(label.replace("_", " ")))
    doubts = [
        f"{word.lower().replace('cfr', 'cf')}." if word else mark
        for word, mark in _DOUBT.findall(text)
    ]
    text = clean_name(_DOUBT.sub(" ", text))
    parts = {"doubt": " ".join(doubts)}
    if breadth := _BREADTH.search(text):
        narrow = "str" in breadth[1] or breadth[1].endswith("s")
        parts["qualifier"] = "agg." if breadth[1][0] != "s" else "s.s." if narrow else "s.l."
        text = text[: breadth.start()]
    if cultivar := _CULTIVAR.search(text):
        parts["cultivar"], text = cultivar[1] or cultivar[2], text[: cultivar.start()]
    name = _formula(text) or _single(text)
    # In a folder's name, a capitalised last word is more likely a site or a side than an author.
    if not name or is_no_name(label) or ("_" in label and name.authors and "." not in name.authors):
        return None
    return replace(name, **parts)


def genus_of(label: str) -> str | None:
    name = parse_name(label)
    return name.genus if name and not name.is_family else None


def without_authors(label: str) -> str:
    name = parse_name(label)
    return clean_name("".join(label.rsplit(name.authors, 1))) if name and name.authors else label


def _formula(text: str) -> BotanicalName | None:
    if not ((sides := _FORMULA.fullmatch(text)) and (first := _single(sides[1]))):
        return None
    other = re.sub(rf"^{first.genus[0]}\. ?|^(?=[a-z])", f"{first.genus} ", sides[2])
    second = _single(other)
    return second and replace(first, authors="", other_parent=second.canonical)


def _single(text: str) -> BotanicalName | None:
    if not (found := _NAME.fullmatch(text)):
        return None
    genus, epithet, rest = found["genus"], (found["epithet"] or "").lower(), found["rest"]
    number = found["number"] or found["joined"] or ""
    is_open = bool(found["open"] or number)
    if any(map(_NOT_LATIN.fullmatch, (genus, epithet))) or len(genus) < 3:
        return None
    if not (epithet or is_open or genus.istitle()):
        return None
    rank = lower = ""
    if epithet and (below := _BELOW.fullmatch(rest)):
        if not _AUTHORS.fullmatch(below[1]):
            return None
        rank, lower, rest = _RANKS[below[2].lower()], below[3].lower(), below[4]
    if not _AUTHORS.fullmatch(rest) or re.fullmatch(r" [A-KM-Z]| \d+", rest):
        return None
    return BotanicalName(
        genus.capitalize(),
        epithet,
        rank,
        lower,
        hybrid="genus" if found["genus_sign"] else "epithet" if found["sign"] else "",
        authors=rest.strip(),
        qualifier=("sp. nov." if found["new"] else "sp.") if is_open else "",
        number=number,
    )
