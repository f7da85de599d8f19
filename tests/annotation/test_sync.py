"""The round trip, against a real Label Studio."""

import io
import json
import shutil
import time
from collections import Counter
from datetime import UTC, datetime

import numpy as np
import pytest
from PIL import ExifTags, Image

from annotation.overview import read_overview, send_again
from annotation.studio.connection import save_connection
from annotation.sync.rounds import Round, connect, sync, sync_all, syncing_in_background
from annotation.tasks.question import task_for
from clinic.accounts.roles import LOCAL_USER
from clinic.record.home import Record
from clinic.service import Clinic
from clinic.visits.changes import delete_visit
from clinic.visits.findings import Outcome
from clinic.visits.guidance import guidance_for
from clinic.visits.history import read_visit
from clinic.visits.second_opinions import decide, request_review
from reports.filters import Filters
from reports.queries.agreement import agreement, audit_sample, read_comparisons
from reports.queries.review_load import read_review_load
from reports.shares import Share
from tests.annotation.fixtures import with_settings
from tests.annotation.studio import box, part, predicted, problem, verdict
from tests.clinic.scripted import EARLY, HEALTHY, LATE, ScriptedEngine, diagnosis, photo, visit_of

NOTHING = Round(0, 0, 0, 0)


def current(clinic, visit):
    return read_visit(clinic.record, LOCAL_USER, visit.id)


def to_decide(clinic):
    return [item.visit.id for item in read_overview(clinic, LOCAL_USER).to_decide.items]


def column(clinic, sql):
    with clinic.record.database.read() as transaction:
        return transaction.column(sql)


def test_a_task_has_boxes_candidates_and_notes_but_nothing_private(clinic, abena):
    private = {"farm": "Mensah Farm", "contact": "Kojo", "district": "Ejisu"}
    notes = "Since 2026-03-01 at MENSAH  farm (6.71234, -1.51234). Ask kojo on +233 24 555 1234"
    leaf = photo("unsure", taken="2026-03-02T10:00:00", position=(6.71234, -1.51234))
    visit = visit_of(clinic, LOCAL_USER, leaf, crop="tomato", notes=notes, **private)
    request_review(clinic.record, LOCAL_USER, visit.id, "Rings on the spots")
    assert sync(clinic).sent == 1
    [task] = abena.tasks()
    assert task["data"]["field"].splitlines() == [
        "Crop: tomato",
        "Notes: Since 2026-03-01 at […] ([…], […]). Ask […] on […]",
        "The officer doubts the model: Rings on the spots",
    ]
    assert task["data"]["suggestions"].endswith("Tomato: early blight 50%\nTomato: late blight 35%")
    assert [each["value"] for each in predicted(task)] == [box(EARLY, 25, 25, 50, 50)["value"]]
    assert not any(
        word in json.dumps(task).lower() for word in ("mensah", "kojo", "ejisu", "71234", "leaf.jpg")
    )
    content = abena.client.get(task["data"]["image"]).content
    assert not Image.open(io.BytesIO(content)).getexif()
    assert b"Exif" not in content
    tabs = abena.call("GET", "dm/views/", project=abena.project)
    assert abena.call("GET", "tasks/", view=tabs[1]["id"])["total"] == 1


def test_edits_skips_disputes_and_deleted_annotations_reach_the_visit(clinic, abena, bosco):
    visit = visit_of(clinic, LOCAL_USER, "unsure")
    sync(clinic)
    [task] = abena.tasks()

    def pulled():
        sync(clinic, compare_all=False)
        return current(clinic, visit)

    skip = bosco.answer(task, verdict(HEALTHY), *predicted(task), was_cancelled=True)
    empty = abena.answer(task)
    assert pulled().verdict == visit.verdict
    [item] = read_overview(clinic, LOCAL_USER).sent.items
    assert item.note == "bosco@example.org skipped it; abena@example.org gave no verdict"
    assert to_decide(clinic) == [visit.id]

    abena.call("PATCH", f"annotations/{empty}/", {"result": [verdict(LATE), box("Leaf", 50, 0, 30, 40, 90)]})
    corrected = pulled()
    assert (corrected.verdict.label, corrected.previous_verdict) == (LATE, visit.verdict)
    assert guidance_for(clinic, corrected).advice.label == LATE
    assert [(each.xyxy, each.label) for each in corrected.photos[0].reviews[0].boxes] == [
        ((80, 0, 200, 120), LATE)
    ]

    bosco.call("DELETE", f"annotations/{skip}/")
    other = bosco.answer(task, verdict("Another problem"), problem("Hail"))
    assert pulled().verdict.reason == "reviewers_disagree"
    assert to_decide(clinic) == [visit.id]
    abena.call("DELETE", f"annotations/{empty}/")
    assert pulled().verdict.problem == "Hail"
    bosco.call("DELETE", f"annotations/{other}/")
    assert pulled().verdict == visit.verdict

    decide(clinic, LOCAL_USER, visit.id, Outcome.LABEL, EARLY)
    abena.answer(task, verdict(LATE))
    assert (pulled().verdict.label, to_decide(clinic)) == (EARLY, [])


@with_settings(audit_share=1)
def test_an_audit_is_blind_and_its_answers_reach_the_reports(clinic, abena):
    doubted, _, _ = (visit_of(clinic, LOCAL_USER, kind) for kind in ("late", "late", "unsure"))
    request_review(clinic.record, LOCAL_USER, doubted.id, "Not late blight")
    assert sync(clinic).sent == 3
    _, *audits = abena.tasks()
    for task, choice in zip(audits, (LATE, EARLY), strict=True):
        assert not any(word in json.dumps(task).lower() for word in ("blight", "tomato", "urgent", " 0.93"))
        abena.answer(task, verdict(choice), *predicted(task))
    sync(clinic)
    assert sorted(column(clinic, "SELECT boxes ->> '$[0].label' FROM reviews")) == [EARLY, LATE]
    today = clinic.record.settings.today()
    with clinic.record.database.read() as transaction:
        comparisons = read_comparisons(transaction, Filters(today, today))
        [load] = read_review_load(transaction, Filters(today, today), datetime.now(UTC))
    assert agreement(audit_sample(comparisons), lambda each: each.model) == {"scripted-1": Share(1, 2)}
    assert (load.sent, load.waiting) == (Share(3, 3), 1)
    assert 0 < load.median_hours < 1


@with_settings(review_daily_cap=250)
def test_250_tasks_pulled_twice_give_exact_counts(clinic, abena):
    for _ in range(50):
        visit_of(clinic, LOCAL_USER, *(photo("strawberry", size=(64, 48)) for _ in range(5)))
    assert sync_all(clinic).sent == 250
    tasks = abena.tasks(include="id")
    choices = [LATE] * 100 + [HEALTHY] * 75 + ["Not a plant"] * 50 + ["Unusable photo"] * 25
    # Label Studio's one way to make many annotations at once is to accept predictions.
    drafts = [
        {"task": task["id"], "result": [verdict(choice)], "model_version": "abena"}
        for task, choice in zip(tasks, choices, strict=True)
    ]
    abena.call("POST", f"projects/{abena.project}/import/predictions", drafts)
    accept = {"model_version": "abena", "selectedItems": {"all": True, "excluded": []}}
    abena.call("POST", "dm/actions/", accept, id="predictions_to_annotations", project=abena.project)
    assert sync(clinic, compare_all=False) == Round(0, 250, 0, 0)
    first = column(clinic, "SELECT id FROM reviews ORDER BY id")
    assert sync(clinic) == NOTHING
    assert column(clinic, "SELECT id FROM reviews ORDER BY id") == first
    found = Counter(column(clinic, "SELECT coalesce(label, outcome) FROM reviews"))
    assert found == {LATE: 100, HEALTHY: 75, "not_a_plant": 50, "unusable": 25}
    assert len(set(column(clinic, "SELECT photo_id FROM reviews"))) == 250
    assert len(column(clinic, "FROM review_tasks")) == len(abena.uploads()) == 250
    assert abena.call("GET", f"projects/{abena.project}/")["task_number"] == 250


def dark_part(image):
    rows, columns = np.nonzero(np.asarray(image.convert("L")) < 128)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])


class DarkLeafEngine(ScriptedEngine):
    def diagnose(self, photo, crop=None, min_score=0.5):
        result = diagnosis("unsure", photo.name, photo.width, photo.height)
        result.boxes[0].xyxy = tuple((dark_part(photo.image) * photo.width / photo.image.width).tolist())
        return result


def test_boxes_stay_on_the_leaf_in_all_eight_orientations(record, abena):
    clinic, leaf = Clinic(record, DarkLeafEngine()), (200, 100, 800, 500)
    upright = Image.new("RGB", (2000, 1200), "white")
    upright.paste("black", leaf)
    # What a camera stores under each orientation.
    stored_as = "FLIP_LEFT_RIGHT ROTATE_180 FLIP_TOP_BOTTOM TRANSPOSE ROTATE_90 TRANSVERSE ROTATE_270"
    stored = [upright, *(upright.transpose(Image.Transpose[name]) for name in stored_as.split())]
    photos = []
    for orientation, image in enumerate(stored, 1):
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        image.save(encoded := io.BytesIO(), "JPEG", exif=exif)
        photos.append(encoded.getvalue())
    visit = visit_of(clinic, LOCAL_USER, *photos)
    assert sync(clinic).sent == 8
    for task in abena.tasks():
        shown = Image.open(io.BytesIO(abena.client.get(task["data"]["image"]).content))
        assert not shown.getexif()
        assert 100 * dark_part(shown) / (shown.size * 2) == pytest.approx([10, 8.3, 40, 41.7], abs=0.3)
        drawn = [predicted(task)[0]["value"][side] for side in ("x", "y", "width", "height")]
        assert drawn == pytest.approx([10, 8.3, 30, 33.3], abs=0.3)
        abena.answer(task, verdict(EARLY), *predicted(task))
    sync(clinic)
    returned = [each.reviews[0].boxes[0].xyxy for each in current(clinic, visit).photos]
    assert returned == [pytest.approx(leaf, abs=4)] * 8


def test_deleting_a_visit_deletes_its_task_and_its_photo_even_after_a_correction(clinic, abena, server):
    # The server's files, as if this clinic ran it.
    data = clinic.record.settings.home / "label-studio" / "data"
    data.symlink_to(server.home / "label-studio" / "data")
    kept, deleted = (visit_of(clinic, LOCAL_USER, "unsure") for _ in range(2))
    sync(clinic)
    first, second = abena.tasks()
    delete_visit(clinic.record, LOCAL_USER, deleted.id)
    abena.answer(second, verdict(LATE))
    assert sync(clinic) == Round(0, 0, 1, 0)
    assert [task["id"] for task in abena.tasks()] == [first["id"]]
    files = [path.name for path in (data / "media" / "upload" / str(abena.project)).iterdir()]
    assert files == [upload.address.rpartition("/")[2] for upload in abena.uploads()]
    assert files == [first["data"]["image"].rpartition("/")[2]]
    assert column(clinic, "FROM reviews") == []
    assert current(clinic, kept).verdict == kept.verdict
    assert sync(clinic) == NOTHING


def test_a_task_deleted_there_keeps_its_answer_and_its_reused_id_misleads_nothing(clinic, abena):
    answered, lost = (visit_of(clinic, LOCAL_USER, "unsure") for _ in range(2))
    sync(clinic)
    tasks = abena.tasks()
    abena.answer(tasks[0], verdict(EARLY))
    sync(clinic)
    for task in tasks:
        abena.call("DELETE", f"tasks/{task['id']}/")
    abena.call("POST", f"projects/{abena.project}/import", [{"image": "/a.jpg", "key": n} for n in (1, 2)])
    assert [task["id"] for task in abena.tasks()] == [task["id"] for task in tasks]
    for task in abena.tasks():
        abena.answer(task, verdict(LATE))
    assert sync(clinic) == NOTHING
    assert (current(clinic, answered).verdict.label, to_decide(clinic)) == (EARLY, [lost.id])

    send_again(clinic.record, LOCAL_USER)
    assert sync(clinic).sent == 1
    assert [task["data"]["key"] for task in abena.tasks()] == [1, 2, tasks[1]["data"]["key"]]
    assert len(abena.uploads()) == 2


def test_a_lost_project_is_made_again_with_what_was_unanswered(clinic, abena):
    answered, _ = (visit_of(clinic, LOCAL_USER, "unsure") for _ in range(2))
    sync(clinic)
    done, still_open = abena.tasks()
    abena.answer(done, verdict(EARLY))
    sync(clinic)
    abena.call("DELETE", f"projects/{abena.project}/")
    stranger = abena.call("POST", "projects/", {"title": "Cats and dogs"})["id"]
    assert sync(clinic).sent == 1
    assert abena.project != stranger
    assert [task["data"]["key"] for task in abena.tasks()] == [still_open["data"]["key"]]
    assert current(clinic, answered).verdict.label == EARLY


def test_a_restored_record_takes_over_the_tasks_sent_after_its_backup(clinic, abena, server, tmp_path):
    visit = visit_of(clinic, LOCAL_USER, "unsure")
    clinic.record.database.close()
    backup = shutil.copytree(clinic.record.settings.home, tmp_path / "backup")
    sync(clinic)
    abena.answer(abena.tasks()[0], verdict(LATE))
    with Record(clinic.record.settings.model_copy(update={"home": backup})) as record:
        restored = Clinic(record, ScriptedEngine())
        assert sync(restored) == Round(0, 1, 0, 0)
        assert current(restored, visit).verdict.label == LATE


def test_copies_of_a_task_count_as_one(clinic, abena, bosco):
    visit = visit_of(clinic, LOCAL_USER, "unsure")
    sync(clinic)
    abena.call("POST", f"projects/{abena.project}/import", [{"data": abena.tasks()[0]["data"]}] * 2)
    _, second, third = abena.tasks()
    abena.answer(second, verdict(LATE))
    bosco.answer(third, verdict(EARLY))
    sync(clinic)
    assert [task["id"] for task in abena.tasks()] == [second["id"], third["id"]]
    assert [review.label for review in current(clinic, visit).photos[0].reviews] == [LATE, EARLY]


def test_a_new_label_joins_a_form_that_an_admin_has_added_to(clinic, abena):
    visit_of(clinic, LOCAL_USER, "unsure")
    sync(clinic)
    project = f"projects/{abena.project}/"
    own = '<Choice value="Hail"/></Choices><Choices name="severity" toName="photo"><Choice value="Bad"/>'
    form = abena.call("GET", project)["label_config"].replace("</Choices>", f"{own}</Choices>")
    abena.call("PATCH", project, {"label_config": form})
    abena.answer(abena.tasks()[0], verdict("Hail"), part("severity", "choices", {"choices": ["Bad"]}))
    clinic.engine.labels = [*clinic.engine.labels, "bean-rust"]
    assert sync(clinic).answered == 1
    parts = abena.call("GET", project)["parsed_label_config"]
    assert {"Bean: rust", "Hail"} <= set(parts["verdict"]["labels"])
    assert ("Bean: rust" in parts["boxes"]["labels"], parts["severity"]["labels"]) == (True, ["Bad"])


def test_a_photo_that_cannot_go_holds_up_no_other(clinic, abena, monkeypatch):
    visits = [visit_of(clinic, LOCAL_USER, "unsure") for _ in range(3)]
    clinic.record.photos.path(visits[0].photos[0].sha256).unlink()

    def spoil_the_second(visit, *rest):
        return {"data": {"no": "image"}} if visit.id == visits[1].id else task_for(visit, *rest)

    monkeypatch.setattr("annotation.sync.push.task_for", spoil_the_second)
    assert sync(clinic).sent == len(abena.tasks()) == 1
    unreadable, refused, _ = (item.note for item in read_overview(clinic, LOCAL_USER).sent.items)
    assert "its photo could not be sent" in unreadable
    assert "refused" in refused
    assert sync(clinic) == NOTHING


@with_settings(sync_seconds=0.2)
def test_the_background_sync_follows_a_later_connection(clinic, server):
    def wait_for(condition):
        deadline = time.monotonic() + 120
        while not condition(read_overview(clinic, LOCAL_USER)):
            assert time.monotonic() < deadline
            time.sleep(0.2)

    visit_of(clinic, LOCAL_USER, "unsure")
    with syncing_in_background(clinic):
        wait_for(lambda overview: overview.waiting.total == 1)
        save_connection(clinic.record.settings, server.connection.model_copy(update={"token": "wrong"}))
        wait_for(lambda overview: "does not accept the token" in (overview.error or ""))
        connect(clinic.record, server.connection)
        wait_for(lambda overview: overview.synced_at and overview.sent.total == 1 and not overview.error)
