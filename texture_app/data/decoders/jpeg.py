"""Noticing a JPEG that was only partly copied. Pillow makes up the rest without a word."""

import re

from PIL import Image

_END = b"\xff\xd9"
_RUN = 64  # equal bytes in a row, which only padding and quite flat areas give
_MADE_UP = (128, (128, 128, 128))  # what libjpeg paints once the data has run out
# A progressive file sends each channel's last bit in a scan with this header.
_LAST_SCAN = re.compile(rb"\xff\xda\0\x08\x01...\x3f[\0\x10]", re.DOTALL)
_RAN_OUT = re.compile("[Pp]remature|Huffman code|instead of RST|marker type|two SO")


def is_partial(content: bytes, scan_start: int, decoded: Image.Image) -> bool:
    """Asking libjpeg costs half a decoding, so a file with no sign of harm is spared it."""
    unfinished = decoded.info.get("progressive") and (
        len(_LAST_SCAN.findall(content, scan_start)) < len(decoded.getbands())
    )
    if (
        content.endswith(_END)
        and not unfinished
        and decoded.getpixel((-1, -1)) not in _MADE_UP
        and not _has_padding(content, scan_start, len(content) - len(_END))
    ):
        return False
    import simplejpeg

    space = "CMYK" if decoded.mode == "CMYK" else "GRAY"
    try:
        simplejpeg.decode_jpeg(content, space, min_width=1, min_height=1, strict=True)
    except ValueError as warning:
        end = content.find(_END, scan_start)
        if end < 0 or unfinished or _RAN_OUT.search(str(warning)):
            return True
        # Sound files have stray bytes too. What matters is whether padding became pixels.
        unused = re.search(r"(\d+) extraneous bytes before marker 0xd9", str(warning))
        return _has_padding(content, scan_start, end - (int(unused[1]) if unused else 0))
    return False


def _has_padding(content: bytes, start: int, end: int) -> bool:
    """Zeros anywhere, as a download leaves between its parts, or any one byte up to the end."""
    return content.find(bytes(_RUN), start, end) >= 0 or len(set(content[end - _RUN : end])) == 1
