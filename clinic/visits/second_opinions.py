"""Asking for review, answering, and letting the officer know."""

from collections.abc import Sequence

from clinic.accounts.roles import Permission, User
from clinic.errors import invalid_as_input_error
from clinic.record.database import Transaction
from clinic.record.home import Record
from clinic.service import Clinic
from clinic.visits import store
from clinic.visits.findings import Decision, Outcome, Review, ReviewRequest
from clinic.visits.history import require_visit
from clinic.visits.verdict import Source, VisitReason
from clinic.visits.visit import Visit
from engine.errors import InputError


def request_review(record: Record, user: User, visit_id: int, message: str = "") -> Visit:
    with invalid_as_input_error():
        request = ReviewRequest(author=user.name, message=message.strip() or None)
    with record.database.write() as transaction:
        return add_request(transaction, require_visit(transaction, user, visit_id), request)


def add_request(transaction: Transaction, visit: Visit, request: ReviewRequest) -> Visit:
    if not visit.review_requested:
        transaction.insert("review_requests", request.model_dump() | {"visit_id": visit.id})
    return store.refresh_verdict(transaction, visit.id, review_requested=True)


def decide(
    clinic: Clinic,
    user: User,
    visit_id: int,
    outcome: Outcome | None,
    label: str | None = None,
    problem: str | None = None,
    message: str = "",
) -> Visit:
    """Confirm or correct a visit, or with no outcome only reply.

    To confirm, give the label that was on the screen: the verdict may have changed since.
    """
    user.require(Permission.DECIDE)
    with invalid_as_input_error():
        decision = Decision(
            author=user.name, outcome=outcome, label=label, problem=problem, message=message.strip() or None
        )
    if decision.label and decision.label not in clinic.labels:
        raise InputError(f"{decision.label!r} is not a known diagnosis; record it as another problem")
    if not (decision.outcome or decision.message):
        raise InputError("choose a diagnosis or write a reply")
    with clinic.record.database.write() as transaction:
        before = require_visit(transaction, user, visit_id)
        if not before.review_requested and before.decisions and _repeats(decision, before.decisions[-1]):
            return before
        transaction.insert("decisions", decision.model_dump(mode="json") | {"visit_id": visit_id})
        if before.officer != user.name:
            _notify(transaction, before)
        return store.refresh_verdict(transaction, visit_id, review_requested=False)


def replace_reviews(
    transaction: Transaction, visit_id: int, photo_id: int, reviews: Sequence[Review]
) -> Visit:
    """Make these the annotators' findings on a photo. Doing it again changes nothing."""
    before = store.load_visit(transaction, visit_id)
    [photo] = [photo for photo in before.photos if photo.id == photo_id]
    if photo.reviews == list(reviews):
        return before
    transaction.execute("DELETE FROM reviews WHERE photo_id = ?", [photo_id])
    for review in reviews:
        transaction.insert(
            "reviews", review.model_dump(mode="json") | {"visit_id": visit_id, "photo_id": photo_id}
        )
    after = store.refresh_verdict(transaction, visit_id)
    if answered := before.review_requested and _annotators_have_answered(after):
        store.refresh_verdict(transaction, visit_id, review_requested=False)
    if answered or not after.verdict.says_the_same(before.verdict):
        _notify(transaction, before)
    return store.load_visit(transaction, visit_id)


def acknowledge(record: Record, user: User, visit_id: int) -> None:
    """Only the visit's own officer can clear its notice."""
    with record.database.write() as transaction:
        if require_visit(transaction, user, visit_id).officer == user.name:
            transaction.execute("DELETE FROM notices WHERE visit_id = ?", [visit_id])


def _annotators_have_answered(visit: Visit) -> bool:
    """One photo of several may settle nothing. Whoever doubts an agronomist waits for an agronomist."""
    verdict = visit.verdict
    if verdict.source is Source.DECISION or verdict.reason is VisitReason.REVIEWERS_DISAGREE:
        return False
    found_sick = verdict.source is Source.REVIEW and verdict.is_settled and not verdict.is_healthy
    return found_sick or all(photo.reviews for photo in visit.photos)


def _repeats(decision: Decision, last: Decision) -> bool:
    return decision.model_dump(exclude={"created_at"}) == last.model_dump(exclude={"created_at"})


def _notify(transaction: Transaction, before: Visit) -> None:
    """An unread notice stays as it is: it holds what the farmer was last told."""
    if before.previous_verdict is None:
        told = before.verdict.model_dump(mode="json")
        transaction.insert("notices", {"visit_id": before.id, "previous_verdict": told})
