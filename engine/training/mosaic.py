"""Several boxed photos joined into one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from engine.pixels import Floats, Pixels, resize


class Scene(NamedTuple):
    image: Pixels
    boxes: Floats  # unit coordinates
    labels: tuple[str, ...]  # one for each box


def mosaic(scenes: Sequence[Scene], side: int, random: Generator) -> Scene:
    """Two or four scenes as the tiles of a square, each stretched to fit."""
    x, y = np.round(random.uniform(0.38, 0.62, 2) * side).astype(int).tolist()
    if len(scenes) == 4:
        tiles = [(0, 0, x, y), (x, 0, side, y), (0, y, x, side), (x, y, side, side)]
    elif random.random() < 0.5:
        tiles = [(0, 0, x, side), (x, 0, side, side)]
    else:
        tiles = [(0, 0, side, y), (0, y, side, side)]
    image, boxes = np.empty((side, side, 3), np.uint8), []
    for scene, (left, top, right, bottom) in zip(scenes, tiles, strict=True):
        image[top:bottom, left:right] = resize(scene.image, right - left, bottom - top)
        boxes.append((scene.boxes * ([right - left, bottom - top] * 2) + [left, top] * 2) / side)
    labels = tuple(label for scene in scenes for label in scene.labels)
    return Scene(image, np.concatenate(boxes).astype(np.float32), labels)
