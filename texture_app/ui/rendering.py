"""The templates. They escape every value, so a user's names stay text."""

from datetime import datetime
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from texture_app.data.naming import counted
from texture_app.data.samples import Collection
from texture_app.ui.files import LARGE, thumbnail_url


def percent(share: float | None, digits: int = 0) -> str:
    """Rounding never turns nearly all into all."""
    if share is None:
        return "–"
    return f"{min(share, 1 - 10 ** -(digits + 2)) if share < 1 else share:.{digits}%}"


def duration(seconds: float) -> str:
    """As roughly as an estimate deserves."""
    if seconds < 55:
        return f"{max(5, 5 * round(seconds / 5))} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def local_time(iso: str) -> str:
    return datetime.fromisoformat(iso).astimezone().strftime("%d %b %Y, %H:%M").lstrip("0")


def title_of(collection: Collection) -> str:
    return "Synthetic demo" if collection.synthetic else collection.root.name


TEMPLATES = Environment(
    loader=PackageLoader("texture_app.ui"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters.update(
    percent=percent,
    duration=duration,
    local_time=local_time,
    counted=counted,
    title_of=title_of,
    thumbnail=thumbnail_url,
    number="{:,}".format,
)
TEMPLATES.globals["LARGE"] = LARGE
TEMPLATES.globals["ui"] = TEMPLATES.get_template("parts.html").module


def render(template: str, **values: Any) -> str:
    return TEMPLATES.get_template(template).render(values)
