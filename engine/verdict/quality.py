"""Photos that cannot be judged, whatever the networks say about them."""

import cv2
import numpy as np

from engine.diagnosis import Reason
from engine.negatives import green_and_purple
from engine.pixels import Floats, Pixels, cut_out, resize

_MIN_PIXELS = 128 * 128
_MIN_SIDE = 48
_SIDE = 256
_DARK, _BRIGHT = 42, 225  # grey levels of the leaf's lightest and darkest parts
_MIN_CHROMA = 8
_PURPLE_LEAF = 0.08  # of its middle: among green leaves, a purple one does not make the photo a negative
_MIN_SHARPNESS = 0.17  # about a Gaussian blur of 2 pixels in 256


def find_fault(image: Pixels, leaf: Floats) -> Reason | None:
    """Light and colour are measured on the leaf's box, so that a black or white background is no fault."""
    height, width = image.shape[:2]
    if height * width < _MIN_PIXELS or min(height, width) < _MIN_SIDE:
        return Reason.TOO_SMALL
    small = resize(image, _SIDE, _SIDE)
    patch = resize(cut_out(small, leaf), 32, 32)
    red, green, blue = patch.transpose(2, 0, 1)
    lightest = np.maximum(np.maximum(red, green), blue)
    darkest = np.minimum(np.minimum(red, green), blue)
    if np.percentile(lightest, 95) < _DARK:
        return Reason.TOO_DARK
    if np.percentile(lightest, 5) > _BRIGHT and np.median(darkest) > _BRIGHT - 60:
        return Reason.TOO_BRIGHT
    if np.percentile(lightest - darkest, 95) < _MIN_CHROMA:
        return Reason.NO_COLOUR
    in_green, in_purple = green_and_purple(patch[8:-8, 8:-8])  # the corners are background
    if in_purple > max(_PURPLE_LEAF, in_green):
        return Reason.ODD_COLOURS
    return Reason.BLURRED if sharpness(small) < _MIN_SHARPNESS else None


def sharpness(image: Pixels) -> float:
    """Fine detail as a share of coarse detail, which depends on focus but not on contrast."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32)
    light, medium, heavy = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (0.6, 1.2, 4))
    # One grey level per pixel is added, or rounding noise would pass for detail in a featureless photo.
    return float(cv2.norm(light, medium) / (cv2.norm(medium, heavy) + grey.size**0.5))
