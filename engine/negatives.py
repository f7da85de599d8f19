"""Photos whose colours are inverted, as about a quarter of the PlantDoc export's are.

Learnt as they are, they would teach the model that purple leaves are normal. They are read as their
positives instead. A leaf that really is purple looks the same, so such a photo is never `diagnosed`.
"""

import numpy as np

from engine.pixels import Pixels

_MIN_PURPLE_SHARE = 0.06
_PURPLE_TO_GREEN = 5


def green_and_purple(image: Pixels) -> tuple[float, float]:
    """The shares of the image that look like foliage, and like foliage in a negative."""
    step = max(1, max(image.shape) // 64)
    red, green, blue = image[::step, ::step].astype(np.int16).transpose(2, 0, 1)
    foliage = (green > blue + 8) & (green > red - 15) & (red < 200)
    purple = (blue > green + 16) & (red > green - 4) & (blue > red - 40) & (red > 55)
    return float(foliage.mean()), float(purple.mean())


def as_positive(image: Pixels) -> tuple[Pixels, bool]:
    """The image, inverted if it has foliage only in its negative; and whether it was."""
    green, purple = green_and_purple(image)
    if purple < max(_MIN_PURPLE_SHARE, _PURPLE_TO_GREEN * green):
        return image, False
    positive = ~image
    # The export's inversion wraps round, leaving 0 at 0: deep shade comes back as pure blue.
    positive[..., 2][positive[..., 2] > positive[..., :2].max(2).astype(np.int16) + 60] = 0
    return positive, True
