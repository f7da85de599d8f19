"""Finding photos that are copies of each other, though resized or saved again."""

from collections import defaultdict

import numpy as np
from PIL import Image
from scipy.fft import dctn

_MOST_DIFFERENT_BITS = 4
# With one more band than that, two like hashes agree in a whole band.
_BAND_STARTS, _BAND_MASK = range(0, 64, 13), 2**13 - 1


def likeness_of(image: Image.Image) -> int:
    """A perceptual hash of 64 bits: which of the coarsest patterns of light and shade are strong."""
    small = np.asarray(image.convert("L").resize((32, 32), Image.Resampling.LANCZOS), np.float32)
    patterns = dctn(small)[:8, :8]
    return int.from_bytes(np.packbits(patterns > np.median(patterns)).tobytes())


class LikenessIndex:
    def __init__(self) -> None:
        self._bands: dict[tuple[int, int], dict[int, str]] = defaultdict(dict)

    def add(self, likeness: int, group: str) -> None:
        for band in _bands_of(likeness):
            self._bands[band].setdefault(likeness, group)

    def groups_like(self, likeness: int) -> set[str]:
        return {
            group
            for band in _bands_of(likeness)
            for other, group in self._bands[band].items()
            if (other ^ likeness).bit_count() <= _MOST_DIFFERENT_BITS
        }


def _bands_of(likeness: int) -> list[tuple[int, int]]:
    return [(start, likeness >> start & _BAND_MASK) for start in _BAND_STARTS]
