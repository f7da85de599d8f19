"""Small sets in each published format, as a mapping from paths to contents."""

import io
import itertools
import json
import zipfile

import numpy as np
from PIL import ExifTags, Image

SIZE = 96, 64
BOX = 12, 8, 48, 32
UNIT_BOX = [0.125, 0.125, 0.5, 0.5]
# What makes the stored pixels from the upright ones.
STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}
_seeds = itertools.count()


def picture():
    """Dark blotches, different every time, and white at BOX."""
    blotches = np.random.default_rng(next(_seeds)).integers(0, 190, (6, 8, 1), np.uint8).repeat(3, 2)
    image = Image.fromarray(blotches).resize(SIZE, Image.Resampling.BILINEAR)
    image.paste("white", BOX)
    return image


def as_stored(image, orientation):
    return image.transpose(STORED_AS[orientation]) if orientation in STORED_AS else image


def encoded(image=None, orientation=1, form="JPEG"):
    exif, content = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = orientation
    as_stored(image or picture(), orientation).save(content, form, exif=exif.tobytes(), quality=95)
    return content.getvalue()


def white_box(image):
    return image.convert("L").point(lambda value: 255 * (value > 225)).getbbox()


def coco_json(boxes_by_file, size=SIZE):
    """Each file has a list of (name, corners)."""
    names = sorted({name for boxes in boxes_by_file.values() for name, _ in boxes})
    images, annotations = [], []
    for number, (file, boxes) in enumerate(boxes_by_file.items()):
        width, height = size[file] if isinstance(size, dict) else size
        images.append({"id": number, "file_name": file, "width": width, "height": height})
        annotations += [
            {"image_id": number, "category_id": names.index(name) + 1, "bbox": [x, y, right - x, bottom - y]}
            for name, (x, y, right, bottom) in boxes
        ]
    # Roboflow puts a category of its own first, which no box has.
    categories = [{"id": number, "name": name} for number, name in enumerate(["leaves", *names])]
    return json.dumps({"images": images, "annotations": annotations, "categories": categories})


def voc_xml(file, name, corners=BOX, size=SIZE):
    sides = zip(("xmin", "ymin", "xmax", "ymax"), corners, strict=True)
    return (
        f"<annotation><filename>{file}</filename><size><width>{size[0]}</width><height>{size[1]}</height></size>"
        f"<object><name>{name}</name><bndbox>{''.join(f'<{s}>{v}</{s}>' for s, v in sides)}</bndbox></object>"
        "</annotation>"
    )


def yolo_line(index):
    return f"{index} 0.3125 0.3125 0.375 0.375\n"


def folders(*names):
    return {f"{name}/{number}.jpg": encoded() for number, name in enumerate(names)}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        for path, data in files.items():
            archive.writestr(path, data)
    return content.getvalue()
