"""Any depth, colour space and transparency to 8-bit sRGB."""

import io
from functools import lru_cache
from itertools import product

import numpy as np
from PIL import Image, ImageCms

TWELVE_BIT_WHITE = 4095
_WHITE_LEVELS = (255, TWELVE_BIT_WHITE, 65535, 2**31 - 1)
_FLOAT_OVERSHOOT = 2  # sharpening and resampling leave values a little above 1
_ROWS_AT_ONCE = 256
_TIFF_PHOTOMETRIC, _WHITE_IS_ZERO = 262, 0


def to_srgb(image: Image.Image) -> Image.Image:
    """The picture as a colour-managed viewer shows it on white. May alter `image`."""
    profile = image.info.get("icc_profile")
    alpha = None
    if image.mode.startswith(("I", "F")):
        grey = to_eight_bits(np.asarray(image))
        inverted = getattr(image, "tag_v2", {}).get(_TIFF_PHOTOMETRIC) == _WHITE_IS_ZERO
        image = Image.fromarray(255 - grey if inverted else grey)
    elif image.has_transparency_data:
        with_alpha = "LA" if image.mode in ("1", "L", "LA") else "RGBA"
        image = image if image.mode == with_alpha else image.convert(with_alpha)
        image, alpha = image.convert(with_alpha[:-1]), image.getchannel("A")
    elif image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("RGB")

    if profile and (transform := _transform(profile, image.mode)):
        image = transform.apply(image, image if image.mode == "RGB" else None)
    elif image.mode != "RGB":
        image = image.convert("RGB")
    if alpha:
        image.paste("white", mask=alpha.point(lambda opacity: 255 - opacity))
    # Pillow's WebP reader looks for these two whenever the pixels are used.
    image.info = {key: image.info[key] for key in ("timestamp", "duration") if key in image.info}
    return image


def is_grey(image: Image.Image) -> bool:
    """Whether an RGB image has no colour. A coarse look settles most images at once."""
    for side in (4, 512):
        size = (min(side, image.width), min(side, image.height))
        pixels = image.resize(size, Image.Resampling.NEAREST).tobytes()
        if not pixels[0::3] == pixels[1::3] == pixels[2::3]:
            return False
    return True


def to_eight_bits(values: np.ndarray) -> np.ndarray:
    """Scale by the depth that the values fit, never by the brightest pixel, to keep exposure."""
    brightest = values.max(where=np.isfinite(values), initial=0)
    if values.dtype.kind == "f" and brightest <= _FLOAT_OVERSHOOT:
        white = 1
    else:
        white = next((level for level in _WHITE_LEVELS if brightest <= level), brightest)
    scaled = np.empty(values.shape, np.uint8)
    for top in range(0, len(values), _ROWS_AT_ONCE):
        rows = slice(top, top + _ROWS_AT_ONCE)
        scaled[rows] = np.nan_to_num(values[rows] * (255 / white)).clip(0, 255).round()
    return scaled


@lru_cache(maxsize=8)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that viewers ignore too, and for sRGB under any name."""
    try:
        transform = ImageCms.buildTransform(
            ImageCms.ImageCmsProfile(io.BytesIO(profile)),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            flags=ImageCms.Flags.NOCACHE,  # so that threads can share it
        )
    except (OSError, ImageCms.PyCMSError):
        return None
    if mode == "RGB":
        colours = np.array([list(product(range(0, 256, 51), repeat=3))], np.uint8)
        shown = np.asarray(transform.apply(Image.fromarray(colours)), int)
        if np.abs(shown - colours).max() <= 1:
            return None
    return transform
