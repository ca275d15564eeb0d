"""The look that all figures share, and the forms that they are saved in."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.rcsetup import cycler

from texture_app.errors import UserError
from texture_app.plots.marks import COLOURS, INK
from texture_app.storage import atomic_write

FORMATS = ("png", "svg", "pdf")
# matplotlib's own font has no Chinese, Japanese or Korean.
_FALLBACKS = ("Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic")

_STYLE: Any = {
    "text.parse_math": False,  # a name such as $x^$ is text
    "font.size": 9,
    "font.family": ["sans-serif", *(name for name in _FALLBACKS if name in get_font_names())],
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "legend.frameon": False,
    **dict.fromkeys(
        ("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"), INK
    ),
}
_LOCK = threading.RLock()  # matplotlib's settings belong to the whole process
warnings.filterwarnings("ignore", "Glyph .* missing from font")


@contextmanager
def styled() -> Iterator[None]:
    """Figures are built and drawn inside this. It also serves as a decorator: `@styled()`."""
    with _LOCK, matplotlib.rc_context(_STYLE):
        yield


def new_figure(width: float = 5.2, height: float = 3.4) -> tuple[Figure, Axes]:
    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots()


def percent_tick(share: float, _: float) -> str:
    return f"{round(100 * share, 3):g}%"


def mark_synthetic(figure: Figure, synthetic: bool) -> Figure:
    if synthetic:
        figure.suptitle("Synthetic images", x=0.99, ha="right", size=7.5, style="italic")
    return figure


@styled()
def save_figure(figure: Figure, path: Path) -> Path:
    """As PNG, SVG or PDF, by the suffix."""
    form = path.suffix.lower().lstrip(".")
    if form not in FORMATS:
        raise UserError(f"Cannot save a figure as {path.name}. End it in .png, .svg or .pdf.")
    with atomic_write(path) as scratch:
        figure.savefig(scratch, format=form, dpi=300)
    return path


@styled()
def inline_svg(figure: Figure) -> str:
    """An <svg> element in the text colour of the page around it, so it suits either theme."""
    text = io.StringIO()
    blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(text, format="svg", transparent=True, metadata=blank)
    svg = text.getvalue()
    return svg[svg.index("<svg") :].replace(f": {INK}", ": currentColor")
