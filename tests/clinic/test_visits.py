import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from clinic.accounts.roles import LOCAL_USER
from clinic.errors import BusyError, ForbiddenError, NotFoundError
from clinic.queue import PhotoQueue
from clinic.record.home import Record
from clinic.service import Clinic
from clinic.visits import history, second_opinions
from clinic.visits.changes import correct_details, delete_visit
from clinic.visits.details import VisitDetails, parse_details
from clinic.visits.findings import Outcome, Review
from clinic.visits.guidance import guidance_for
from clinic.visits.history import VisitFilter
from clinic.visits.intake import add_photos, record_visit
from engine.errors import InputError
from tests.clinic.scripted import EARLY, HEALTHY, LATE, ScriptedEngine, photo, upload, visit_of


def found(clinic, user, **wanted):
    return [visit.id for visit in history.list_visits(clinic.record, user, VisitFilter(**wanted)).visits]


def column(clinic, sql):
    with clinic.record.database.read() as transaction:
        return transaction.column(sql)


def test_date_and_position_come_from_the_photo_in_the_services_time_zone(clinic):
    late_evening = photo(taken="2025-03-01T22:30:00+00:00", position=(-1.25, 36.75))
    details = visit_of(clinic, LOCAL_USER, late_evening).details
    assert (details.seen_on, details.latitude, details.longitude) == (date(2025, 3, 2), -1.25, 36.75)
    typed = visit_of(clinic, LOCAL_USER, late_evening, seen_on="2025-02-01", latitude=0, longitude=0).details
    assert (typed.seen_on, typed.latitude) == (date(2025, 2, 1), 0)


def test_a_visit_sent_late_keeps_its_day_and_an_unset_camera_clock_is_ignored(clinic):
    unset = upload(photo(taken="1980-01-01T00:00:00"))
    visit, _ = record_visit(clinic, LOCAL_USER, [unset], VisitDetails(), noted_on=date(2025, 5, 5))
    assert visit.details.seen_on == date(2025, 5, 5)


def test_a_double_tap_records_one_visit(clinic):
    content = photo()
    with ThreadPoolExecutor(4) as threads:
        visits = list(threads.map(lambda _: visit_of(clinic, LOCAL_USER, content, content), range(4)))
    assert {(visit.id, len(visit.photos)) for visit in visits} == {(1, 1)}


def test_a_bad_file_is_named_and_nothing_is_recorded(clinic):
    with pytest.raises(InputError, match=r"notes\.txt: the file is not a JPEG"):
        record_visit(clinic, LOCAL_USER, [upload(photo()), upload(b"hello", "notes.txt")], VisitDetails())
    assert found(clinic, LOCAL_USER) == []


@pytest.mark.parametrize(
    ("details", "cause"),
    [
        ({"plants_affected": 5, "plants_examined": 4}, "more plants are affected"),
        ({"latitude": 6.7}, "both latitude and longitude"),
        ({"latitude": "nan", "longitude": 1}, "latitude"),
        ({"seen_on": "2999-01-01"}, "in the future"),
        ({"notes": "x" * 4001}, "notes"),
    ],
)
def test_impossible_details_are_refused(clinic, details, cause):
    with pytest.raises(InputError, match=cause):
        record_visit(clinic, LOCAL_USER, [upload(photo())], parse_details(details))


def test_a_district_has_one_spelling(clinic):
    for typed in ("kumasi ", "KUMASI", "KuMasi. "):
        assert visit_of(clinic, LOCAL_USER, district=typed).details.district == "Kumasi"


def test_a_service_can_fix_its_districts(settings):
    with Record(settings.model_copy(update={"districts": ("Atwima Nwabiagya",)})) as record:
        clinic = Clinic(record, ScriptedEngine())
        assert (
            visit_of(clinic, LOCAL_USER, district="atwima  nwabiagya").details.district == "Atwima Nwabiagya"
        )
        with pytest.raises(InputError, match="'Kumasi' is not one of Atwima"):
            visit_of(clinic, LOCAL_USER, district="Kumasi")


def test_a_retake_joins_its_visit(clinic):
    visit = visit_of(clinic, LOCAL_USER, "blurred")
    retake = upload(photo("late"))
    for _ in range(2):
        after = add_photos(clinic, LOCAL_USER, visit.id, [retake])
    assert (visit.needs_review, after.needs_review) == (True, False)
    assert (after.verdict.label, len(after.photos)) == (LATE, 2)


@pytest.mark.parametrize(
    ("decided", "added", "asked"),
    [
        (HEALTHY, "late", True),
        (None, "healthy", True),
        (None, "wall", False),
        (LATE, "late", False),
        (LATE, "healthy", False),
    ],
)
def test_a_later_photo_that_differs_from_a_decision_asks_for_another(clinic, decided, added, asked):
    visit = visit_of(clinic, LOCAL_USER, "blurred")
    outcome = Outcome.LABEL if decided else Outcome.UNUSABLE
    before = second_opinions.decide(clinic, LOCAL_USER, visit.id, outcome, decided)
    after = add_photos(clinic, LOCAL_USER, visit.id, [upload(photo(added))])
    assert after.verdict == before.verdict
    assert (after.needs_review, len(after.review_requests)) == (asked, asked)


def test_correcting_the_crop_diagnoses_again_and_keeps_the_first_prediction(clinic):
    visit = visit_of(clinic, LOCAL_USER, "late")
    after = correct_details(clinic, LOCAL_USER, visit.id, VisitDetails(crop="Cassava"))
    assert (after.verdict.status, after.verdict.label, after.verdict.crop) == ("uncertain", None, "cassava")
    assert after.details.seen_on == visit.details.seen_on
    assert column(clinic, "SELECT status FROM predictions ORDER BY id") == ["diagnosed", "uncertain"]
    assert guidance_for(clinic, after).warnings == []


def test_deleting_keeps_a_photo_that_another_visit_shares(clinic, staff):
    shared = photo()
    first, second = visit_of(clinic, staff["ama"], shared, "early"), visit_of(clinic, staff["kofi"], shared)
    with pytest.raises(ForbiddenError):
        delete_visit(clinic.record, staff["esi"], first.id)
    delete_visit(clinic.record, staff["ama"], first.id)
    kept = {path.name.partition(".")[0] for path in clinic.record.photos.folder.glob("*/*")}
    assert kept == {second.photos[0].sha256}
    assert column(clinic, "SELECT visit_id FROM predictions") == [second.id]
    with pytest.raises(NotFoundError):
        history.read_visit(clinic.record, staff["ama"], first.id)


def test_history_searches_filters_and_pages(clinic, staff):
    ama = staff["ama"]
    visit_of(clinic, ama, "late", farm="Ɔsɛi Farm", district="Ho", seen_on="2025-01-10")
    visit_of(clinic, ama, "rust", notes="50% lost; it's bad", seen_on="2025-02-10")
    visit_of(clinic, ama, "unsure", crop="Tomatoes", seen_on="2025-03-10")
    visit_of(clinic, staff["kofi"], "late")
    for wanted, expected in [
        ({}, [3, 2, 1]),
        ({"search": "ɔsɛi BLIGHT"}, [1]),
        ({"search": "%"}, [2]),
        ({"search": "it's maize"}, [2]),
        ({"search": "#3"}, [3]),
        ({"search": "#4"}, []),
        ({"crop": "tomato"}, [3, 1]),
        ({"district": " ho"}, [1]),
        ({"status": "needs_review"}, [3]),
        ({"status": "diagnosed", "since": "2025-02-10", "until": "2025-03-10"}, [2]),
        ({"offset": 1, "limit": 1}, [2]),
    ]:
        assert found(clinic, ama, **wanted) == expected, wanted
    assert found(clinic, staff["esi"]) == [4, 3, 2, 1]


def test_a_correction_reaches_the_officer_and_leaves_the_prediction(clinic, staff):
    ama, esi, record = staff["ama"], staff["esi"], clinic.record
    visit = visit_of(clinic, ama, "early")
    assert second_opinions.request_review(record, ama, visit.id, "White mould").needs_review
    with pytest.raises(ForbiddenError):
        second_opinions.decide(clinic, ama, visit.id, Outcome.LABEL, LATE)
    second_opinions.decide(clinic, esi, visit.id, Outcome.OTHER_PROBLEM, problem="Grey mould")
    for _ in range(2):
        after = second_opinions.decide(clinic, esi, visit.id, Outcome.LABEL, LATE)
    assert (len(after.decisions), after.needs_review, after.photos[0].diagnosis.label) == (2, False, EARLY)
    assert column(clinic, "SELECT [source, label, model_label, model] FROM visits") == [
        ["decision", LATE, EARLY, "scripted-1"]
    ]
    second_opinions.acknowledge(record, esi, visit.id)
    [notice] = history.unread_notices(record, ama)
    assert (notice.previous_verdict.label, notice.visit.verdict.label) == (EARLY, LATE)
    second_opinions.acknowledge(record, ama, visit.id)
    assert history.unread_notices(record, ama) == []


@pytest.mark.parametrize(
    ("outcome", "label"), [(None, None), (Outcome.LABEL, "tomato-gout"), (Outcome.OTHER_PROBLEM, None)]
)
def test_an_empty_or_unknown_decision_is_refused(clinic, outcome, label):
    visit = visit_of(clinic, LOCAL_USER)
    with pytest.raises(InputError):
        second_opinions.decide(clinic, LOCAL_USER, visit.id, outcome, label)


def test_reviews_can_be_replaced_and_withdrawn(clinic):
    visit = visit_of(clinic, LOCAL_USER, "unsure")

    def replace(*labels):
        reviews = [Review(author=label, outcome="label", label=label) for label in labels]
        with clinic.record.database.write() as transaction:
            return second_opinions.replace_reviews(transaction, visit.id, visit.photos[0].id, reviews)

    settled = replace(EARLY)
    assert (settled.verdict.label, settled.previous_verdict.status) == (EARLY, "uncertain")
    assert guidance_for(clinic, settled).warnings == []
    disputed = replace(EARLY, LATE)
    assert disputed.needs_review
    assert [warning.label for warning in guidance_for(clinic, disputed).warnings] == [LATE]
    assert replace().verdict == visit.verdict


@pytest.mark.parametrize(
    ("kinds", "chemicals", "suspected"),
    [
        ("late", True, [False]),
        ("early", True, []),
        ("early unsure", True, [True]),
        ("unsure", False, [True]),
        ("late early", False, [True]),
        ("strawberry", False, []),
        ("healthy", False, []),
        ("wall", False, []),
    ],
)
def test_only_a_diagnosis_brings_chemicals_but_a_likely_candidate_warns(clinic, kinds, chemicals, suspected):
    guidance = guidance_for(clinic, visit_of(clinic, LOCAL_USER, *kinds.split()))
    assert ("FRAC" in guidance.model_dump_json()) == bool(guidance.chemical_safety) == chemicals
    assert [warning.only_suspected for warning in guidance.warnings] == suspected


def test_a_full_queue_refuses_and_then_recovers():
    queue, started, finish = PhotoQueue(workers=1, limit=1), threading.Event(), threading.Event()
    with ThreadPoolExecutor(1) as caller:
        caller.submit(queue.map, lambda _: (started.set(), finish.wait()), [1])
        started.wait()
        with pytest.raises(BusyError):
            queue.map(str, [2])
        finish.set()
    assert queue.map(str, [3, 4]) == ["3", "4"]
