"""Which photos become training data, and their way out as COCO and back in."""

import io
import json
import zipfile

import pytest
from PIL import Image
from pycocotools.coco import COCO

from annotation.coco_export import export_corrections
from annotation.corrections import corrected_samples
from clinic.accounts.roles import LOCAL_USER, Role, User
from clinic.datasets.importer import add_dataset
from clinic.datasets.library import dataset_samples
from clinic.datasets.sources import from_zip
from clinic.errors import ForbiddenError, NotFoundError
from clinic.visits.changes import delete_visit
from clinic.visits.findings import Outcome, Review
from clinic.visits.intake import add_photos
from clinic.visits.second_opinions import decide, replace_reviews, request_review
from engine.datasets.samples import COCO_FILE, NOT_A_PLANT
from engine.diagnosis import Box
from engine.errors import InputError
from tests.clinic.scripted import EARLY, HEALTHY, LATE, photo, upload, visit_of
from tests.made_up_sets import BOX, UNIT_BOX, encoded, white_box, zipped


def found(label, *box_labels, corners=(100, 75, 300, 225)):
    boxes = [Box(xyxy=corners, label=each, score=1) for each in box_labels]
    return Review(author="abena", outcome=Outcome.LABEL, label=label, boxes=boxes)


def review(record, visit, *reviews, photo=0):
    with record.database.write() as transaction:
        replace_reviews(transaction, visit.id, visit.photos[photo].id, reviews)


def settled(record):
    return [(sample.label, sample.box_labels) for sample in corrected_samples(record)]


def test_what_annotators_settle(clinic, record):
    visit = visit_of(clinic, LOCAL_USER, "late")
    assert settled(record) == []
    for reviews, expected in [
        ([found(EARLY, EARLY, HEALTHY), found(EARLY)], [(EARLY, (EARLY, HEALTHY))]),
        ([found(EARLY, LATE)], [(EARLY, (EARLY,))]),
        ([found(HEALTHY, HEALTHY, LATE)], [(HEALTHY, ())]),
        ([found(EARLY, EARLY), found(LATE, LATE)], []),
        ([Review(author="a", outcome=Outcome.NOT_A_PLANT)], [(NOT_A_PLANT, ())]),
        ([Review(author="a", outcome=Outcome.UNUSABLE)], []),
        ([Review(author="a", outcome=Outcome.OTHER_PROBLEM, problem="frost")], []),
        ([], []),
    ]:
        review(record, visit, *reviews)
        assert settled(record) == expected


def test_an_agronomist_ends_a_dispute_and_an_officer_can_open_one(clinic, record):
    visit = visit_of(clinic, LOCAL_USER, "unsure")
    review(record, visit, found(EARLY, EARLY), found(LATE, LATE, LATE))
    decide(clinic, LOCAL_USER, visit.id, None, message="Looking")
    assert settled(record) == []
    decide(clinic, LOCAL_USER, visit.id, Outcome.LABEL, EARLY)
    [sample] = corrected_samples(record)
    assert (sample.label, sample.boxes.tolist()) == (EARLY, [[0.25, 0.25, 0.75, 0.75]])
    request_review(record, LOCAL_USER, visit.id)
    assert settled(record) == []
    decide(clinic, LOCAL_USER, visit.id, Outcome.UNUSABLE)
    assert settled(record) == []


def test_a_decision_covers_only_the_photos_that_can_show_it(clinic, record):
    visit = visit_of(clinic, LOCAL_USER, "early", "unsure", "healthy", "wall", "blurred", "late")
    review(record, visit, found(HEALTHY), photo=5)
    decide(clinic, LOCAL_USER, visit.id, Outcome.LABEL, LATE)
    add_photos(clinic, LOCAL_USER, visit.id, [upload(photo("late"))])
    samples = corrected_samples(record)
    expected = {visit.photos[place].sha256: label for place, label in ((0, LATE), (1, LATE), (5, HEALTHY))}
    assert {sample.path.name: sample.label for sample in samples} == expected
    add_photos(clinic, LOCAL_USER, visit.id, [upload(photo("unsure"))])
    assert corrected_samples(record) == [], "a photo that differs puts the visit in doubt again"
    assert len({sample.group for sample in samples}) == 1
    delete_visit(record, LOCAL_USER, visit.id)
    assert settled(record) == []


def test_one_file_in_two_visits_counts_once_if_they_agree(clinic, record):
    content = photo("unsure")
    first, second = (visit_of(clinic, LOCAL_USER, content, farm=farm) for farm in "ab")
    review(record, first, found(LATE))
    review(record, second, found(LATE, LATE))
    assert settled(record) == [(LATE, (LATE,))]
    review(record, second, found(EARLY))
    assert settled(record) == []


def test_the_export_is_anonymous_and_imports_again(clinic, record):
    with pytest.raises(NotFoundError, match="no corrections"):
        export_corrections(record, LOCAL_USER)
    turned, placed = encoded(orientation=6), photo(taken="2026-05-01T10:00", position=(6.7, -1.6))
    visit = visit_of(clinic, LOCAL_USER, turned, placed, farm="Mensah", notes="by the church")
    review(record, visit, found("teff-zorch", "teff-zorch", corners=BOX))
    review(record, visit, found(HEALTHY), photo=1)
    with pytest.raises(ForbiddenError):
        export_corrections(record, User("esi", Role.AGRONOMIST))

    content = b"".join(export_corrections(record, LOCAL_USER))
    assert [word for word in (b"Mensah", b"church", b"abena", b"Exif", b"leaf.jpg") if word in content] == []
    archive, coco = zipfile.ZipFile(io.BytesIO(content)), COCO()
    coco.dataset = json.loads(archive.read(COCO_FILE))
    coco.createIndex()
    assert [each["bbox"] for each in coco.imgToAnns[1]] == [[12, 8, 36, 24]]
    assert white_box(Image.open(archive.open(coco.imgs[1]["file_name"]))) == BOX

    corrections = corrected_samples(record)
    dataset = add_dataset(record, LOCAL_USER, from_zip(io.BytesIO(content), "out.zip"), None, corrections)
    back = [(sample.label, sample.boxes.tolist(), sample.group) for sample in dataset_samples(record)]
    assert back == [("teff-zorch", [UNIT_BOX], corrections[0].group), (HEALTHY, [], corrections[0].group)]
    assert dataset.near_duplicates > 0
    again = from_zip(io.BytesIO(zipped({f"{LATE}/1.jpg": placed})), "again.zip")
    with pytest.raises(InputError, match="in corrections, as tomato-healthy"):
        add_dataset(record, LOCAL_USER, again, None, corrections)
