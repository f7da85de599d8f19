"""Which photos go to annotators, and what an officer's request waits for."""

import pytest

from annotation.sync.ledger import KEY, add_entries
from annotation.tasks.choice import due_now, waiting_photos
from annotation.tasks.question import without_private_details
from clinic.accounts.roles import LOCAL_USER
from clinic.visits.details import VisitDetails
from clinic.visits.findings import Outcome, Review
from clinic.visits.guidance import guidance_for
from clinic.visits.second_opinions import decide, replace_reviews, request_review
from tests.annotation.fixtures import with_settings
from tests.clinic.scripted import EARLY, HEALTHY, LATE, visit_of


def send(clinic):
    """Enters what is due as sent, and returns its purposes."""
    due = due_now(clinic)
    with clinic.record.database.write() as transaction:
        keys = [transaction.value(f"SELECT {KEY} FROM photos WHERE id = ?", [each.photo_id]) for each in due]
        add_entries(transaction, keys, [each.purpose for each in due])
    return [each.purpose for each in due]


def test_urgent_and_requested_photos_go_first_then_the_most_informative(clinic):
    kinds = ["blurred", "strawberry strawberry wall", "wall", "wall", "early", "late", "unsure", "unsure"]
    blurred, berries, _, doubted, _, _, decided, urgent = (
        visit_of(clinic, LOCAL_USER, *each.split()).id for each in kinds
    )
    cassava = visit_of(clinic, LOCAL_USER, "late", crop="cassava").id
    decide(clinic, LOCAL_USER, decided, Outcome.LABEL, EARLY)
    for visit in (doubted, decided):
        request_review(clinic.record, LOCAL_USER, visit)
    assert [(each.visit_id, each.purpose) for each in waiting_photos(clinic)] == [
        (urgent, "urgent"),
        (doubted, "requested"),
        *((visit, "unsure") for visit in (cassava, berries, blurred, berries)),
    ]


@with_settings(review_daily_cap=4, audit_daily_places=1, audit_share=1)
def test_the_cap_keeps_a_place_for_the_audit_and_lets_urgent_photos_pass(clinic):
    visit_of(clinic, LOCAL_USER, *["strawberry"] * 5)
    assert send(clinic) == ["unsure"] * 3
    visit_of(clinic, LOCAL_USER, *["early"] * 3)
    visit_of(clinic, LOCAL_USER, *["unsure"] * 5)
    assert send(clinic) == ["urgent"] * 5 + ["audit"]
    assert send(clinic) == []
    with clinic.record.database.write() as transaction:
        transaction.execute("UPDATE studio_tasks SET chosen_at = chosen_at - INTERVAL 1 DAY")
    assert send(clinic) == ["unsure", "unsure", "audit"]


@with_settings(audit_share=0.25, audit_daily_places=50)
def test_the_audit_draws_its_share_once(clinic):
    with clinic.record.database.write() as transaction:
        transaction.execute("UPDATE studio_project SET installation = 'seed'")
    for _ in range(2):
        visit_of(clinic, LOCAL_USER, *["healthy"] * 30)
    assert 8 <= len(send(clinic)) <= 22
    assert send(clinic) == []


@pytest.mark.parametrize(
    ("first", "second", "answered"),
    [
        ([EARLY], [], True),
        (["unusable"], [], False),
        ([HEALTHY], [], False),
        (["unusable"], [HEALTHY], True),
        ([EARLY, LATE], [HEALTHY], False),
    ],
)
def test_a_request_is_answered_only_when_annotators_have_settled_what_they_can(
    clinic, first, second, answered
):
    visit = visit_of(clinic, LOCAL_USER, "late", "late")
    request_review(clinic.record, LOCAL_USER, visit.id)
    with clinic.record.database.write() as transaction:
        for photo, choices in zip(visit.photos, (first, second), strict=True):
            reviews = [
                Review(author=each, outcome="label" if "-" in each else each, label=each) for each in choices
            ]
            visit = replace_reviews(transaction, visit.id, photo.id, reviews)
    assert visit.review_requested is not answered


@pytest.mark.parametrize(
    ("notes", "shown"),
    [
        ("Spots at Ama's (top) plot, on amaranth too", "Spots at […] plot, on amaranth too"),
        ("ama says call 024-555-1234 or +233(0)245551234", "[…] says call […] or […]"),
        ("at 6°42'44.4\"N 1°30'44\"W", "at […]N […]W"),
        ("2.5 ml/l on 2026-03-01, 30°C, 12 of 40 plants", "2.5 ml/l on 2026-03-01, 30°C, 12 of 40 plants"),
    ],
)
def test_notes_lose_only_what_is_private(notes, shown):
    assert without_private_details(notes, VisitDetails(farm="Ama's (top)", contact="Ama")) == shown


def test_one_annotator_s_late_blight_warns_while_it_is_disputed(clinic):
    visit = visit_of(clinic, LOCAL_USER, "early")
    reviews = [Review(author=label, outcome="label", label=label) for label in (EARLY, LATE)]
    with clinic.record.database.write() as transaction:
        guidance = guidance_for(clinic, replace_reviews(transaction, visit.id, visit.photos[0].id, reviews))
    assert [(each.label, each.only_suspected) for each in guidance.warnings] == [(LATE, True)]
    assert guidance.advice is None
