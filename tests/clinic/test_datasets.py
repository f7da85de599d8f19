"""Adding sets in each format, and what is held afterwards."""

import errno
import io
import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from clinic.accounts.roles import LOCAL_USER, Role, User
from clinic.datasets import library
from clinic.datasets.importer import Choices, add_dataset
from clinic.datasets.library import dataset_samples, list_datasets, omissions, remove_dataset
from clinic.datasets.sources import from_path, from_zip
from clinic.errors import BusyError, ForbiddenError, NotFoundError, StorageError
from engine.datasets.placement import Frame, turn
from engine.datasets.samples import read_folder
from engine.errors import InputError
from tests.made_up_sets import (
    BOX,
    SIZE,
    UNIT_BOX,
    as_stored,
    coco_json,
    encoded,
    folders,
    picture,
    voc_xml,
    white_box,
    yolo_line,
    zipped,
)

RUST, LEAF = "Corn rust leaf", "Tomato leaf"
ON_RUST, ON_LEAF = [(RUST, BOX)], [(LEAF, BOX)]

# In each, the first photo is rust and the second is healthy. None stands for a photo.
LAYOUTS = {
    "Roboflow COCO": {
        "train/1.jpg": None,
        "valid/1.jpg": None,
        "train/_annotations.coco.json": coco_json({"1.jpg": ON_RUST}),
        "valid/_annotations.coco.json": coco_json({"1.jpg": ON_LEAF}).encode("utf-16"),
        "README.roboflow.txt": "2 images",
    },
    "COCO 2017": {
        "set/images/train2017/1.jpg": None,
        "set/images/val2017/1.jpg": None,
        "set/annotations/instances_train2017.json": coco_json({"1.jpg": ON_RUST}),
        "set/annotations/instances_val2017.json": coco_json({"1.jpg": ON_LEAF}),
    },
    "COCO with stale paths, made before the photos were halved": {
        "images/1.JPG": None,
        "images/2.png": None,
        "result.json": coco_json(
            {"C:\\me\\1.jpg": [(RUST, np.multiply(BOX, 2).tolist())], "../2.jpg": [(LEAF, (24, 16, 96, 64))]},
            size=(192, 128),
        ),
    },
    "PlantDoc's VOC": {
        "PlantDoc-master/TEST/a.jpeg?itok=F.jpg": None,
        "PlantDoc-master/TRAIN/b.jpg": None,
        "PlantDoc-master/TEST/a.jpeg?itok=F.xml": voc_xml("a.jpeg?itok=F.jpg", RUST, size=(0, 0)),
        "PlantDoc-master/TRAIN/b.xml": voc_xml("renamed since.jpg", f" {LEAF}\n"),
        "PlantDoc-master/train_labels.csv": "filename,width",
    },
    "VOC 2012": {
        "JPEGImages/1.jpg": None,
        "JPEGImages/2.jpg": None,
        "Annotations/1.xml": "\ufeff" + voc_xml("1", RUST),
        "Annotations/other.XML": voc_xml("2.jpg", LEAF),
        "ImageSets/Main/train.txt": "1\n2\n",
    },
    "Roboflow YOLO": {
        "train/images/1.jpg": None,
        "valid/images/1.jpg": None,
        "train/labels/1.txt": yolo_line(0),
        "valid/labels/1.txt": "\ufeff1 0.125 0.125 0.5 0.125 0.5 0.5\r\n\r\n",
        "data.yaml": f"train: ../train/images\nnames: ['{RUST}', '{LEAF}']",
    },
    "Ultralytics YOLO": {
        "images/train/1.jpg": None,
        "images/val/1.jpg": None,
        "labels/train/1.txt": yolo_line(3),
        "labels/val/1.txt": yolo_line(1),
        "set.yml": f"names:\n  1: {LEAF}\n  3: {RUST}",
    },
    "Darknet, numbered anew in each folder": {
        "a/1.jpg": None,
        "b/1.jpg": None,
        "a/1.txt": yolo_line(0),
        "b/1.txt": yolo_line(0),
        "a/classes.txt": f"{RUST}\r\n",
        "b/obj.names": LEAF,
    },
}


def add(record, files, title="set.zip", **choices):
    filled = {path: encoded() if content is None else content for path, content in files.items()}
    return add_dataset(record, LOCAL_USER, from_zip(io.BytesIO(zipped(filled)), title), Choices(**choices))


def reasons(record, dataset):
    return {omission.item: omission.reason for omission in omissions(record, dataset)}


def stored_files(record):
    return [path for path in library.datasets_folder(record).rglob("*") if path.name != ".lock"]


def test_every_layout_gives_the_same_boxes(record):
    for layout, files in LAYOUTS.items():
        dataset = add(record, files, name=layout)
        samples = [sample for sample in dataset_samples(record) if sample.source == dataset.name]
        found = [(sample.label, sample.box_labels, sample.boxes.tolist()) for sample in samples]
        expected = [(label, (label,), [UNIT_BOX]) for label in ("corn-common_rust", "tomato-healthy")]
        assert (layout, found, dataset.skipped) == (layout, expected, 0)


def test_folders_with_wrappers_and_splits(record):
    files = folders("x/data/train/Blight", "x/data/train/Common_Rust", "x/data/test/Gray_Leaf_Spot")
    dataset = add(record, files | {"x/data/Healthy/valid/1.PNG": None, "x/data/example.png": None})
    assert dataset.names["corn-leaf_blight"] == ["Blight"]
    assert (dataset.photos, len(dataset.labels), dataset.new_labels) == (4, 4, [])
    assert reasons(record, dataset) == {"x/data/example.png": "not in a label's folder"}


def test_a_folder_of_a_new_crop(record, tmp_path):
    (tmp_path / "Beans").mkdir()
    (tmp_path / "Beans" / "1.jpg").write_bytes(encoded())
    (tmp_path / "Beans" / "loop").symlink_to(tmp_path / "Beans")
    with from_path(tmp_path / "Beans") as source:
        dataset = add_dataset(record, LOCAL_USER, source)
    assert (dataset.name, dataset.labels, dataset.new_labels) == (
        "beans",
        {"bean-unassessed": 1},
        ["bean-unassessed"],
    )


def test_plantdoc_comes_in_as_training_reads_it(record, real_data):
    with from_path(real_data / "plantdoc" / "val") as source:
        add_dataset(record, LOCAL_USER, source)
    for held, read in zip(dataset_samples(record), read_folder(real_data / "plantdoc" / "val"), strict=True):
        assert held.box_labels == read.box_labels
        assert held.boxes == pytest.approx(read.boxes.clip(0, 1))


@pytest.mark.parametrize("frame", list(Frame))
@pytest.mark.parametrize("form", ["JPEG", "TIFF"])
def test_boxes_stay_on_their_leaves_in_all_eight_orientations(record, frame, form):
    files, boxes, sizes = {}, {}, {}
    for orientation in range(1, 9):
        name, upright = f"{orientation}.jpg", picture()
        seen = as_stored(upright, orientation) if frame is Frame.STORED else upright
        files[name] = encoded(upright, orientation, form)
        boxes[name], sizes[name] = [(RUST, white_box(seen))], seen.size
    assert add(record, files | {"a.json": coco_json(boxes, sizes)}).photos == 8
    for sample in dataset_samples(record):
        assert sample.boxes.tolist() == [pytest.approx(UNIT_BOX)]
        assert white_box(sample.photo().image) == BOX
        assert not Image.open(sample.path).getexif()


def test_boxes_that_fit_both_ways_need_the_admins_word(record):
    files = {"1.jpg": encoded(orientation=3), "1.xml": voc_xml("1.jpg", RUST, (48, 32, 84, 56))}
    with pytest.raises(InputError, match="its boxes fit both ways"):
        add(record, files)
    add(record, files, boxes_on=Frame.STORED)
    add(record, {"1.jpg": encoded(orientation=6), "1.txt": yolo_line(0), "classes.txt": RUST})
    assert [sample.boxes.tolist() for sample in dataset_samples(record)] == [[UNIT_BOX]] * 2


def test_upright_boxes_under_the_stored_size_are_seen_through(record):
    add(
        record,
        {"1.jpg": encoded(orientation=6), "1.xml": voc_xml("1.jpg", RUST, (48, 0, 96, 32), SIZE[::-1])},
    )
    assert dataset_samples(record)[0].boxes.tolist() == [[0.5, 0, 1, 0.5]]


@given(
    st.integers(1, 8),
    st.tuples(*[st.integers(0, 3), st.integers(0, 1)], *[st.integers(5, 8), st.integers(2, 4)]),
)
def test_turning_a_box_agrees_with_pillow(orientation, box):
    stored = Image.new("L", (8, 4))
    stored.paste(255, box)
    stored.getexif()[274] = orientation
    upright = ImageOps.exif_transpose(stored)
    turned = turn(tuple(np.divide(box, (8, 4, 8, 4))), orientation)
    assert tuple(np.multiply(turned, upright.size * 2)) == upright.getbbox()


def test_what_is_left_out_has_a_reason(record):
    boxes = {
        "mixed.jpg": [(LEAF, (0, 0, 96, 64)), (RUST, BOX)],
        "overhang.jpg": [(RUST, (-5, -5, 48, 32))],
        "empty.jpg": [],
        "gone.jpg": ON_RUST,
        "broken.jpg": ON_RUST,
        "square.jpg": ON_RUST,
        "off.jpg": [*ON_RUST, (RUST, (200, 0, 300, 50))],
        "fruit.jpg": [("fruit", BOX)],
        "doubtful.jpg": [*ON_LEAF, ("fruit", BOX)],
    }
    files = dict.fromkeys([*boxes.keys() - {"gone.jpg"}, "stray.jpg", "old.bmp"])
    files |= {"broken.jpg": encoded()[:900], "square.jpg": encoded(picture().resize((64, 64)))}
    dataset = add(record, files | {"a.json": coco_json(boxes)}, labels={"fruit": "skip"})
    assert reasons(record, dataset) == {
        "empty.jpg": "no boxes",
        "gone.jpg": "photo not in the set",
        "broken.jpg": "unreadable photo",
        "square.jpg": "its shape is not the annotation's",
        "off.jpg": "a box is empty or off the photo",
        "fruit.jpg": "skipped as asked",
        "doubtful.jpg": "the boxes that remain do not tell its health",
        "stray.jpg": "no annotation",
        "old.bmp": "not a supported kind of photo",
    }
    mixed, _, overhang = samples = dataset_samples(record)
    assert (mixed.label, overhang.boxes.tolist()) == ("corn-common_rust", [[0, 0, 0.5, 0.5]])
    assert (dataset.photos, dataset.boxes, dataset.skipped) == (3, 4, 9)
    assert set(library.datasets_folder(record).rglob("*.jpg")) == {sample.path for sample in samples}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.json": coco_json({"1.jpg": ON_RUST})[:-20]}, "a.json is not valid COCO JSON"),
        ({"1.xml": voc_xml("1.jpg", RUST)[:-5]}, "1.xml cannot be read"),
        ({"1.xml": '<!DOCTYPE a [<!ENTITY b "c">]>' + voc_xml("1.jpg", "&b;")}, "EntitiesForbidden"),
        ({"1.txt": "0 0,5 0,5 0,2 0,2"}, "is not 'class x y width height'"),
        ({"1.txt": "0 48 32 20 20", "classes.txt": RUST}, "off the photo"),
        ({"1.txt": yolo_line(0)}, "'class 0' names no crop"),
        ({"1.txt": yolo_line(0), "classes.txt": RUST, "data.yaml": f"names: [{LEAF}]"}, "different classes"),
        ({"1.txt": yolo_line(1), "classes.txt": f"{RUST}\n\n{LEAF}"}, "empty line"),
        ({"labels.csv": "1.jpg,healthy"}, "labels.csv is not COCO, YOLO or VOC"),
    ],
)
def test_a_set_that_cannot_be_read_names_the_cause_and_leaves_nothing(record, files, cause):
    with pytest.raises(InputError, match=cause):
        add(record, files | {"1.jpg": None}, "tomato late blight.zip")
    assert stored_files(record) == []


def test_annotations_count_together_towards_their_limit(record, monkeypatch):
    monkeypatch.setattr("engine.datasets.files.MAX_ANNOTATION_BYTES", 300)
    with pytest.raises(InputError, match="MB of annotations"):
        add(record, LAYOUTS["VOC 2012"])


def test_an_annotation_never_moves_to_another_splits_photo(record):
    files = {"train/labels/1.txt": yolo_line(0), "val/images/1.jpg": None, "classes.txt": RUST}
    with pytest.raises(InputError, match="photo not in the set"):
        add(record, files)


def test_duplicates_are_left_out_and_near_duplicates_share_a_group(record):
    leaf, same, disputed = picture(), encoded(), encoded()
    files = {"rust/a.jpg": same, "rust/b.jpg": same, "rust/c.jpg": disputed, "healthy/c.jpg": disputed}
    first = add(record, files | {"rust/leaf.jpg": encoded(leaf)}, crop="bean")
    assert (first.photos, first.duplicates, first.skipped, first.near_duplicates) == (2, 1, 2, 0)
    copies = {f"rust/x_jpg.rf.{digit * 32}.jpg": None for digit in "01"}
    second = add(
        record, {"rust/a.jpg": same, "rust/big.png": encoded(leaf.resize((192, 128)))} | copies, crop="bean"
    )
    assert (second.name, second.photos, second.already_held, second.near_duplicates) == ("set-2", 3, 1, 1)
    a, small, big, flipped, turned = (sample.group for sample in dataset_samples(record))
    assert (small, flipped, len({a, small, flipped})) == (big, turned, 3)
    with pytest.raises(InputError, match=r"already held: 1, such as rust/a.jpg \(in set, as bean-rust\)"):
        add(record, {"rust/a.jpg": same}, crop="bean")


def test_removing(record):
    for name in ("../Corrections", "second"):
        add(record, folders("bean-rust"), name=name)
    assert [dataset.name for dataset in list_datasets(record)] == ["corrections-2", "second"]
    with pytest.raises(ForbiddenError):
        remove_dataset(record, User("esi", Role.AGRONOMIST), "second")
    for name in ("..", "", "../photos", "third"):
        with pytest.raises(NotFoundError):
            remove_dataset(record, LOCAL_USER, name)
    (library.datasets_folder(record) / "second" / "dataset.json").write_text(json.dumps({}))
    with pytest.raises(InputError, match="damaged; add it again after: leafclinic datasets remove second"):
        list_datasets(record)
    for name in ("second", "corrections-2"):
        remove_dataset(record, LOCAL_USER, name)
    assert stored_files(record) == []


def test_a_missing_photo_whose_name_is_not_unicode_is_reported(record):
    names = {"1.jpg": ON_RUST, "caf\udce9.jpg": ON_RUST}
    dataset = add(record, {"1.jpg": None, "_annotations.coco.json": coco_json(names)})
    assert [omission.item for omission in omissions(record, dataset)] == ["caf?.jpg"]


def test_a_dataset_that_has_lost_its_index_is_named(record):
    dataset = add(record, folders("bean-rust"))
    (library.datasets_folder(record) / dataset.name / "photos.json").unlink()
    with pytest.raises(InputError, match=f"leafclinic datasets remove {dataset.name}"):
        dataset_samples(record)


def test_a_full_disk_leaves_nothing(record, monkeypatch):
    def full(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(StorageError, match="No space left"):
        add(record, folders("bean-rust"))
    assert stored_files(record) == []


STALLING_IMPORT = """
import sys
from pathlib import Path
from clinic.accounts.roles import LOCAL_USER
from clinic.datasets.importer import add_dataset
from clinic.datasets.sources import from_path
from leafclinic.commands.home import open_record
with open_record() as record, from_path(Path(sys.argv[1])) as source:
    add_dataset(record, LOCAL_USER, source, on_progress=lambda doing, done, total: done and input("half\\n"))
"""


def test_a_killed_import_leaves_no_dataset_and_blocks_no_other(record, tmp_path):
    files = folders("bean-rust", "bean-healthy")
    (tmp_path / "set.zip").write_bytes(zipped(files))
    command = [sys.executable, "-c", STALLING_IMPORT, tmp_path / "set.zip"]
    environment = os.environ | {"LEAFCLINIC_HOME": str(record.settings.home)}
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"half\n"
        library.discard_unfinished(record)
        assert (len(stored_files(record)), dataset_samples(record)) == (3, [])
        with pytest.raises(BusyError):
            add(record, files)
        process.send_signal(signal.SIGKILL)
    library.discard_unfinished(record)
    assert stored_files(record) == []
    assert add(record, files).photos == 2
