"""Random changes that keep a photo's label and remove what only tells its source."""

import cv2
import numpy as np
from numpy.random import Generator
from scipy.signal.windows import tukey

from engine.pixels import Floats, Pixels, box_areas, resize

_MIN_VISIBLE = 0.3
_BLACK_LEVEL = 20
_GRAFT_SIZES = (0.35, 0.8)  # of the host's sides
_FLECKS = (5, 50)
_FLECK_COLOURS = np.array([[225, 225, 130], [230, 230, 205], [190, 160, 95]])  # yellow, white, tan


def flip_and_turn(image: Pixels, boxes: Floats, random: Generator) -> tuple[Pixels, Floats]:
    """One of the eight symmetries of a square."""
    if random.random() < 0.5:
        image, boxes = image[:, ::-1], np.abs(np.array([1, 0, 1, 0], np.float32) - boxes[:, [2, 1, 0, 3]])
    if random.random() < 0.3:
        image, boxes = image[::-1], np.abs(np.array([0, 1, 0, 1], np.float32) - boxes[:, [0, 3, 2, 1]])
    if random.random() < 0.3:
        image, boxes = image.transpose(1, 0, 2), boxes[:, [1, 0, 3, 2]]
    return np.ascontiguousarray(image), boxes


def zoom(
    image: Pixels, boxes: Floats, side: int, zooms: tuple[float, float], random: Generator
) -> tuple[Pixels, Floats, np.ndarray]:
    """A square view at a random scale and place. Gives the boxes in it, and which of them are still seen."""
    scale = np.exp(random.uniform(*np.log(zooms)) + random.uniform(-0.1, 0.1) * np.array([1, -1]))
    size = np.round(scale * side).astype(int)
    shift = np.round((side - size) * random.random(2))
    fill = random.integers(0, 256) + random.integers(-15, 16, 3)
    view = cv2.warpAffine(
        resize(image, *size),
        np.column_stack([np.eye(2), shift]),
        (side, side),
        flags=cv2.INTER_NEAREST,
        borderValue=fill.tolist(),
    )
    moved = (boxes * np.tile(size, 2) + np.tile(shift, 2)) / side
    clipped = moved.clip(0, 1)
    seen = box_areas(clipped) > _MIN_VISIBLE * box_areas(moved)
    return np.asarray(view), clipped.astype(np.float32), seen


def rotate(image: Pixels, degrees: float, random: Generator) -> Pixels:
    height, width = image.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), random.uniform(-degrees, degrees), 1)
    return np.asarray(cv2.warpAffine(image, matrix, (width, height), borderMode=cv2.BORDER_REFLECT))


def change_camera(image: Pixels, cast: float, random: Generator) -> Pixels:
    """Other exposure, white balance, saturation, focus and compression. Hue stays: symptoms depend on it."""
    saturation, contrast = np.exp(random.uniform(-0.3, 0.3)), np.exp(random.uniform(-0.2, 0.2))
    gains = np.exp(random.uniform(-0.25, 0.2) + random.uniform(-cast, cast, 3))[:, None]
    mixing = saturation * np.eye(3) + (1 - saturation) / 3
    matrix = gains * np.column_stack([contrast * mixing, np.full(3, 115 * (1 - contrast))])
    changed = cv2.transform(image, matrix)
    if random.random() < 0.15:
        changed = cv2.GaussianBlur(changed, (0, 0), random.uniform(0.4, 1.2))
    if random.random() < 0.15:
        _, data = cv2.imencode(".jpg", changed, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(30, 85))])
        return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))
    return np.asarray(changed)


def replace_black_background(image: Pixels, background: Pixels) -> Pixels:
    """Fill the black areas that touch the photo's edge. Dark lesions inside the leaf stay."""
    dark = np.pad(image.max(2) < _BLACK_LEVEL, 1, constant_values=True).astype(np.uint8)
    _, areas = cv2.connectedComponents(dark)
    outside = (areas == areas[0, 0])[1:-1, 1:-1].astype(np.uint8)
    # Grown a little, or a dark outline would still give the source away.
    mask = cv2.blur(cv2.dilate(outside, np.ones((5, 5), np.uint8)).astype(np.float32), (3, 3))
    filler = resize(background, image.shape[1], image.shape[0])
    return np.asarray(cv2.blendLinear(filler, image, mask, 1 - mask))


def add_black_background(image: Pixels, random: Generator) -> Pixels:
    """Black out one side along a slanted line, as if the leaf had been cut out."""
    height, width = image.shape[:2]
    angle = random.uniform(0, 2 * np.pi)
    x, y = np.linspace(-1, 1, width), np.linspace(-1, 1, height)[:, None]
    return image * (x * np.cos(angle) + y * np.sin(angle) < random.uniform(0.6, 0.95))[..., None]


def add_flecks(image: Pixels, random: Generator) -> Pixels:
    """Paint small pale or tan spots on the green. Real sets have few photos of such first signs."""
    height, width = image.shape[:2]
    red, green, blue = image.astype(int).transpose(2, 0, 1)
    greenness = (green - np.maximum(red, blue)).clip(0, 20) + 1e-6
    # Towards the middle, where the subject is.
    chances = greenness * np.outer(np.hanning(height), np.hanning(width))
    count = round(np.exp(random.uniform(*np.log(_FLECKS))))
    flecks, angle = np.zeros((height, width), np.float32), random.uniform(0, 180)
    for place in random.choice(chances.size, count, p=(chances / chances.sum()).ravel()):
        radius = random.uniform(0.002, 0.007) * max(height, width)
        size = (2 * radius * random.uniform(1, 2), 2 * radius)
        cv2.ellipse(
            flecks, ((int(place % width), int(place // width)), size, angle), random.uniform(0.5, 1), -1
        )
    cover = cv2.GaussianBlur(flecks, (0, 0), random.uniform(0.6, 1.2)).clip(0, 1)
    colour = random.dirichlet([0.5] * len(_FLECK_COLOURS)) @ _FLECK_COLOURS
    return np.asarray(cv2.blendLinear(np.full_like(image, colour), image, cover, 1 - cover))


def graft(image: Pixels, host: Pixels, random: Generator) -> Pixels:
    """Shrink the image and fade it into the host, tinted towards the colour that it covers."""
    size = np.round(random.uniform(*_GRAFT_SIZES) * np.array(host.shape[:2])).astype(int).clip(min=1)
    top, left = np.round((host.shape[:2] - size) * random.beta(2, 2, 2)).astype(int)
    grafted = host.copy()
    covered, patch = grafted[top : top + size[0], left : left + size[1]], resize(image, *size[::-1])
    gains = (np.median(covered, (0, 1)) + 20) / (np.median(patch, (0, 1)) + 20)
    tinted = cv2.transform(patch, np.diag(gains.clip(0.5, 2) ** random.random()))
    cover = np.outer(*(tukey(side, 0.35) for side in size)).astype(np.float32)
    covered[:] = cv2.blendLinear(tinted, covered, cover, 1 - cover)
    return grafted
