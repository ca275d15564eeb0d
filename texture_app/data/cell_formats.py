"""A spreadsheet's value as text, the way its number format shows it."""

import datetime
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

_DIGITS = ("0", "#", "?")
_CODE = re.compile(r'"[^"]*"|\[[^]]*\]|[\\_*].|general|e[+-]|.', re.IGNORECASE)
_SIGNIFICANT = 15  # digits, which is all that Excel keeps
_EXACT = Context(prec=400, rounding=ROUND_HALF_UP)


def shown(value: object, form: str = "General") -> str:
    """Dates come in ISO order, since the file does not say which country's order was on screen."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.date):
        return _date(value, _sections(form)[0])
    if isinstance(value, int | float):
        return _number(Decimal(f"{value:.{_SIGNIFICANT}g}"), _sections(form))
    if isinstance(value, str) and "@" in (codes := _sections(form)[-1]):
        return "".join(value if code == "@" else _literal(code) for code in codes)
    return str(value)


@lru_cache(maxsize=256)
def _sections(form: str) -> list[list[str]]:
    """The codes for positive numbers, negative ones, zero and text, as far as the format goes."""
    sections: list[list[str]] = [[]]
    for code in _CODE.findall(form or "General"):
        if code == ";":
            sections.append([])
        else:
            sections[-1].append(code if code[0] in '"\\' else code.lower() if code[1:] else code)
    return sections


def _literal(code: str) -> str:
    if code[0] == "[":  # a colour or a condition, or a currency such as [$€-407]
        return re.sub(r"^\[\$([^-\]]*).*|.*", r"\1", code)
    return {'"': code[1:-1], "\\": code[1:], "_": "", "*": ""}.get(code[0], code)


def _date(moment: datetime.date, codes: list[str]) -> str:
    """No more exact than the format: 1998 must not become its first of January."""
    text, letters = str(moment).removesuffix(" 00:00:00"), {code.lower() for code in codes}
    if "y" in letters and "d" not in letters:
        return text[: 7 if "m" in letters else 4]
    return text if "h" in letters or "d" not in letters else text[:10]


def _number(value: Decimal, sections: list[list[str]]) -> str:
    own_sign = value < 0 and len(sections) > 1 and "@" not in sections[1]
    codes = sections[1 if own_sign else 0]
    sign, size = "-" * (value < 0 and not own_sign), abs(value)
    places = [at for at, code in enumerate(codes) if code in _DIGITS]
    if "general" in codes or "@" in codes:
        return sign + "".join(f"{size:f}" if c in ("general", "@") else _literal(c) for c in codes)
    if not places or {"e+", "e-"} & set(codes) or ("/" in codes and "?" in codes):
        return f"{value:f}"  # exponents and fractions would only lose digits

    point = codes.index(".") if "." in codes else len(codes)
    before, after = [at for at in places if at < point], [at for at in places if at > point]
    size = _EXACT.quantize(size * 100 ** codes.count("%"), Decimal(10) ** -len(after))
    whole, _, fraction = f"{size:f}".partition(".")
    whole = whole.lstrip("0").zfill(sum(codes[at] == "0" for at in before))
    fraction = fraction.rstrip("0").ljust(sum(codes[at] == "0" for at in after), "0")
    if "," in codes[places[0] : point]:
        whole = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", whole)

    parts = ["" if code in (*_DIGITS, ",") else _literal(code) for code in codes]
    for at in reversed(before[1:]):  # digits fill their places from the right, as in 000-000
        whole, parts[at] = whole[:-1], whole[-1:]
    first = before[0] if before else point
    parts[first] = whole + parts[first]
    for at, digit in zip(after, fraction, strict=False):
        parts[at] = digit
    return sign + "".join(parts)
