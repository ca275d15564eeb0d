"""The pages of a scanned PDF, at the resolution that they were scanned at."""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import BinaryIO

import pypdfium2 as pdfium
from PIL import Image

from texture_app.data.decoders.page import DAMAGED, Pages, Refused, StoredPage, check_size

_POINTS_AN_INCH = 72
_SCAN_COVERS = 0.5  # of a page that has text too; a paper's figures cover less
_LAYER_COVERS = 0.05  # of the largest image; smaller ones are stamps and logos
_INSET = 0.05  # of a pixel
_END_WITHIN = 2048
_pdfium = threading.RLock()  # it is not thread-safe, even across documents


@contextmanager
def open_pages(file: BinaryIO, start: bytes) -> Iterator[Pages]:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _END_WITHIN))
    if b"%%EOF" not in file.read():  # PDFium would mend it, and paint what is missing white
        raise Refused(f"It is a PDF. {DAMAGED}")
    with _pdfium:
        try:
            document = pdfium.PdfDocument(file)
        except pdfium.PdfiumError as error:
            if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
                raise Refused("The PDF needs a password. Save a copy without one.") from error
            raise
    try:
        with _pdfium:
            scans = [at for at in range(len(document)) if _is_scan(document, at)]
        if not scans:
            raise Refused("The PDF holds text or drawings, but no scanned page.")
        yield {at + 1: partial(_page, document, at) for at in scans}
    finally:
        with _pdfium:
            document.close()


def _is_scan(document: pdfium.PdfDocument, at: int) -> bool:
    with closing(document[at]) as page:
        covered = sum(_area(matrix) for _, matrix in _images(page))
        text = any(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_TEXT]))
        return covered > text * _SCAN_COVERS * math.prod(page.get_size())


def _page(document: pdfium.PdfDocument, at: int) -> StoredPage:
    """Rendered, since scanners split a page into strips, or into layers and masks."""
    with _pdfium, closing(document[at]) as page:
        images = _images(page)
        largest = max(_area(matrix) for _, matrix in images)
        scale = max(  # pixels a point
            min(width / math.hypot(m.a, m.b), height / math.hypot(m.c, m.d))
            for (width, height), m in images
            if _area(m) >= _LAYER_COVERS * largest
        )
        width, height = (max(1, round(side * scale)) for side in page.get_size())
        check_size(width, height)
        for image in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE], max_depth=1):
            _snap_to_pixels(image, page.get_bbox(), scale)
        with closing(pdfium.PdfBitmap.new_native(width, height, pdfium.raw.FPDFBitmap_BGR)) as out:
            out.fill_rect((255, 255, 255, 255), 0, 0, width, height)
            # `page.render` rounds the size up, which would stretch the scan by a pixel.
            pdfium.raw.FPDF_RenderPageBitmap(out, page, 0, 0, width, height, 0, 0)
            pixels: Image.Image = out.to_pil()
    return StoredPage(pixels, (scale * _POINTS_AN_INCH,) * 2)


def _snap_to_pixels(image: pdfium.PdfImage, page_box: tuple[float, ...], scale: float) -> None:
    """PDFium stretches an image over each pixel that it touches, which blurs a texture."""
    bounds, stretch, shift = image.get_bounds(), [], []
    for origin, page_end, start, end in (
        page_box[::2] + bounds[::2],
        page_box[1::2] + bounds[1::2],
    ):
        pixel = (page_end - origin) / max(1, round((page_end - origin) * scale))
        first, count = round((start - origin) / pixel), max(1, round((end - start) * scale))
        stretch.append((count - 2 * _INSET) * pixel / ((end - start) or 1))
        shift.append(origin + (first + _INSET) * pixel - start * stretch[-1])
    image.transform(pdfium.PdfMatrix().scale(*stretch).translate(*shift))


def _images(page: pdfium.PdfPage) -> list[tuple[tuple[int, int], pdfium.PdfMatrix]]:
    """Each image's size in pixels, and the matrix that places it on the page."""
    images = []
    for image in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]):
        matrix, form = image.get_matrix(), image.container
        while form:
            matrix, form = matrix.multiply(form.get_matrix()), form.container
        images.append((image.get_px_size(), matrix))
    return images


def _area(matrix: pdfium.PdfMatrix) -> float:
    return abs(matrix.a * matrix.d - matrix.b * matrix.c)
