"""One visit: its result, and what can be done with it."""

from annotation.overview import task_addresses
from clinic.accounts.roles import User
from clinic.errors import NotFoundError
from clinic.service import Clinic
from clinic.visits import changes, history, second_opinions
from clinic.visits.details import VisitDetails, parse_details
from clinic.visits.findings import Outcome
from clinic.visits.guidance import guidance_for
from webapp.pages.page import Done, Fields, Page
from webapp.templating import render


def draw(clinic: Clinic, user: User, query: Fields) -> str:
    visit = history.read_visit(clinic.record, user, _visit_id(query))
    return render(
        "visit.html",
        clinic=clinic,
        user=user,
        visit=visit,
        guidance=guidance_for(clinic, visit),
        tasks=task_addresses(clinic.record, visit),
        districts=history.district_choices(clinic.record),
    )


def ask_for_review(clinic: Clinic, user: User, fields: Fields) -> Done:
    second_opinions.request_review(clinic.record, user, _visit_id(fields), fields.get("message", ""))
    return Done("Review asked for. The answer will show when you open the app.")


def decide(clinic: Clinic, user: User, fields: Fields) -> Done:
    """The form's one list holds labels and the other outcomes. Nothing chosen is only a reply."""
    choice = fields.get("choice", "")
    outcome = next((each for each in Outcome if each == choice), Outcome.LABEL if choice else None)
    second_opinions.decide(
        clinic, user, _visit_id(fields), outcome, choice, fields.get("problem"), fields.get("message", "")
    )
    return Done("Decision recorded." if outcome else "Reply sent.")


def correct_details(clinic: Clinic, user: User, fields: Fields) -> Done:
    details = parse_details({name: fields.get(name) for name in VisitDetails.model_fields})
    changes.correct_details(clinic, user, _visit_id(fields), details)
    return Done("Details saved.")


def delete(clinic: Clinic, user: User, fields: Fields) -> Done:
    changes.delete_visit(clinic.record, user, _visit_id(fields))
    return Done("Visit deleted.", "/history")


def mark_as_told(clinic: Clinic, user: User, fields: Fields) -> Done:
    second_opinions.acknowledge(clinic.record, user, _visit_id(fields))
    return Done("")


def _visit_id(fields: Fields) -> int:
    try:
        return int(fields.get("id", ""))
    except ValueError:
        raise NotFoundError("the address names no visit") from None


PAGE = Page(
    "/visit",
    "Visit",
    icon=None,
    draw=draw,
    actions={
        "ask_for_review": ask_for_review,
        "decide": decide,
        "correct_details": correct_details,
        "delete": delete,
        "acknowledge": mark_as_told,
    },
)
