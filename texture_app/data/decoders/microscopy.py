"""What ImageJ and OME add to TIFF: channels stored as pages, and the size of a pixel."""

from contextlib import suppress
from dataclasses import dataclass, replace
from xml.etree import ElementTree

import numpy as np
from tifffile import TiffFile, TiffPageSeries

from texture_app.data.decoders.page import Density, Refused

Colour = tuple[float, ...]  # red, green and blue, from 0 to 1

_COLOURS: dict[str, Colour] = {  # in the order in which ImageJ gives them to channels
    "red": (1, 0, 0),
    "green": (0, 1, 0),
    "blue": (0, 0, 1),
    "grey": (1, 1, 1),
    "cyan": (0, 1, 1),
    "magenta": (1, 0, 1),
    "yellow": (1, 1, 0),
}
_OUTER_AXES = "CZT"  # channel, depth and time
_UNITS_AN_INCH = {
    **dict.fromkeys(("um", "µm", "μm", "\\u00b5m", "micron", "microns", "micrometer"), 25_400),
    "nm": 25_400_000,
    "mm": 25.4,
    "cm": 2.54,
    "m": 0.0254,
    "in": 1,
    "inch": 1,
}


@dataclass(frozen=True)
class Plane:
    """One picture: a page, or a composite of a page for each channel."""

    pages: tuple[int, ...]
    colours: tuple[Colour, ...] = ()
    whites: tuple[float, ...] = ()  # values that the file says are white
    density: Density | None = None
    units_an_inch: float | None = None  # for the resolution tags, whose own unit is then unset


def planes_of(tiff: TiffFile) -> list[Plane]:
    """Empty for an ordinary TIFF, and where the metadata does not fit the pages."""
    with suppress(ValueError, LookupError, AttributeError, ArithmeticError, ElementTree.ParseError):
        if tiff.is_ome:
            images = ElementTree.fromstring(tiff.ome_metadata or "").findall(".//{*}Pixels")
            return [
                plane
                for series, pixels in zip(tiff.series, images, strict=True)
                for plane in _ome_planes(series, pixels)
            ]
        if tiff.is_imagej:
            return _imagej_planes(tiff)
    return []


def _imagej_planes(tiff: TiffFile) -> list[Plane]:
    facts, count = tiff.imagej_metadata or {}, len(tiff.pages)
    if count == 1 < facts.get("images", 1) and tiff.pages.first.samplesperpixel == 1:
        raise Refused("It is an ImageJ stack with no index of its planes. Save each by itself.")
    unit = _UNITS_AN_INCH.get(str(facts.get("unit")).lower())
    whites = (facts.get("max", 0), max(facts.get("Ranges", [0])))
    plane, channels = Plane((), whites=whites, units_an_inch=unit), facts.get("channels", 1)
    is_stack = facts.get("mode") not in ("composite", "color") and channels != 3
    if is_stack or tiff.pages.first.samplesperpixel > 1:
        channels = 1
    tables = np.reshape(facts.get("LUTs", []), (-1, 3, 256))
    colours = [tuple(table[:, -1] / 255) for table in tables]
    return _composites(plane, np.arange(count).reshape(-1, channels), colours)


def _ome_planes(series: TiffPageSeries, pixels: ElementTree.Element) -> list[Plane]:
    def density(axis: str) -> float:
        unit = pixels.get(f"PhysicalSize{axis}Unit", "µm")
        return _UNITS_AN_INCH[unit] / float(pixels.attrib[f"PhysicalSize{axis}"])

    plane = Plane((), whites=(2 ** int(pixels.get("SignificantBits", 0)) - 1,))
    with suppress(KeyError, ZeroDivisionError):
        plane = replace(plane, density=(density("X"),) * 2)
        plane = replace(plane, density=(density("X"), density("Y")))
    sizes = zip(series.axes, series.shape, strict=True)  # the keys of `sizes` vary by release
    outer = {axis: size for axis, size in sizes if axis in _OUTER_AXES}
    pages = np.reshape([page.index for page in series.pages], list(outer.values()))  # type: ignore[union-attr]
    if "C" in outer and series.keyframe.samplesperpixel == 1:
        pages = np.moveaxis(pages, list(outer).index("C"), -1).reshape(-1, outer["C"])
    else:
        pages = pages.reshape(-1, 1)
    return _composites(plane, pages, list(map(_ome_colour, pixels.findall("{*}Channel"))))


def _ome_colour(channel: ElementTree.Element) -> Colour:
    if "Color" in channel.attrib:
        return tuple((int(channel.attrib["Color"]) >> shift & 255) / 255 for shift in (24, 16, 8))
    name = channel.get("Name", "").lower()
    return _COLOURS.get({"r": "red", "g": "green", "b": "blue"}.get(name, name), ())


def _composites(plane: Plane, pages: np.ndarray, colours: list[Colour]) -> list[Plane]:
    """`pages` has a row for each picture and a column for each channel."""
    channels = pages.shape[1]
    if not 1 < channels <= len(_COLOURS):
        return [replace(plane, pages=(at,)) for at in pages.ravel().tolist()]
    if len(colours) != channels or not all(colours) or len(set(colours)) == 1:
        colours = list(_COLOURS.values())[:channels]
    return [replace(plane, pages=tuple(row), colours=tuple(colours)) for row in pages.tolist()]
