"""Photos as large as phones make them, and as large as the limits allow."""

import io

import numpy as np
from PIL import Image

from engine.photos import MAX_BYTES, MAX_PIXELS

_SIDE = round(MAX_PIXELS**0.5)


def as_from_a_phone(small: bytes) -> bytes:
    """12 MP with a sensor's grain. A plain enlargement is a fifth of the size, and decodes far sooner."""
    enlarged = np.asarray(Image.open(io.BytesIO(small)).convert("RGB").resize((4032, 3024)))
    grain = np.random.default_rng(0).integers(-8, 9, (3024, 4032, 1), np.int16)
    return _saved(Image.fromarray((enlarged + grain).clip(0, 255).astype(np.uint8)), "JPEG", quality=90)


def at_the_limits(small: bytes) -> dict[str, bytes]:
    """100 MP in each format's costliest common form. The first PNG is also close to 50 MB."""
    image = Image.open(io.BytesIO(small)).convert("RGB").resize((_SIDE, _SIDE), Image.Resampling.NEAREST)
    clear = image.convert("RGBA")
    clear.putalpha(250)
    files = {
        "transparent PNG": _saved(clear, "PNG", compress_level=3),
        "16-bit PNG": _saved(Image.fromarray(np.asarray(image.convert("L")) * np.uint16(257)), "PNG"),
        "TIFF": _saved(image, "TIFF", compression="tiff_adobe_deflate", strip_size=2**30),
        "WebP": _saved(image, "WEBP", method=0),
        "HEIC": _saved(image, "HEIF", quality=30, enc_params={"preset": "ultrafast"}),
        "progressive JPEG": _saved(image, "JPEG", progressive=True, subsampling=0),
    }
    rows = (MAX_BYTES * 9 // 10 - len(_saved(image, "PNG", compress_level=3))) // (3 * _SIDE)
    image.paste(Image.fromarray(np.random.default_rng(0).integers(0, 256, (rows, _SIDE, 3), np.uint8)))
    return {"PNG": _saved(image, "PNG", compress_level=3)} | files


def _saved(image: Image.Image, kind: str, **options: object) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()
