"""How verdicts, labels and numbers are put to people."""

import re
from collections.abc import Iterable
from datetime import datetime
from itertools import cycle, islice
from typing import NamedTuple
from urllib.parse import urlsplit

from clinic.service import Clinic
from clinic.visits.findings import Decision, Outcome, Review, ReviewRequest
from clinic.visits.verdict import Source, Verdict, VisitStatus, photo_verdict, visit_verdict
from clinic.visits.visit import Visit, VisitPhoto
from engine.advice import Advice, GeneralAdvice
from engine.labels import condition_of, crop_name, crop_of, display_name
from reports.wording import day

# Okabe and Ito's colours, which colour-blind people can tell apart. The background is dimmed instead.
_CROP_COLOURS = [(86, 180, 233), (230, 159, 0), (204, 121, 167), (240, 228, 66), (0, 114, 178), (213, 94, 0)]
MAP_PALETTE = [(16, 22, 19, 190), *((*colour, 165) for colour in islice(cycle(_CROP_COLOURS), 255))]


class Look(NamedTuple):
    """Each status has its own word, icon and border as well as its colour."""

    style: str
    word: str


def look_of(verdict: Verdict) -> Look:
    if verdict.is_healthy:
        return Look("healthy", "No disease seen")
    return {
        VisitStatus.DIAGNOSED: Look("diagnosed", "Diagnosed"),
        VisitStatus.OTHER_PROBLEM: Look("diagnosed", "Other problem"),
        VisitStatus.UNCERTAIN: Look("uncertain", "Uncertain"),
        VisitStatus.CROP_ONLY: Look("crop_only", "Crop only"),
        VisitStatus.NO_PLANT: Look("no_plant", "No plant"),
    }[verdict.status]


def headline(clinic: Clinic, verdict: Verdict) -> str:
    if verdict.label:
        return label_name(clinic, verdict.label)
    if verdict.status is VisitStatus.CROP_ONLY:
        return f"{crop_name(verdict.crop or '')}: health not assessed"
    if verdict.status is VisitStatus.NO_PLANT:
        return "No leaf found"
    return verdict.problem or "Not sure what this is"


def authority(verdict: Verdict) -> str:
    """Whose word it is."""
    if verdict.source is Source.DECISION:
        return "Decided by an agronomist"
    if verdict.source is Source.REVIEW and not verdict.needs_review:
        return "Checked by a reviewer"
    if verdict.status is VisitStatus.DIAGNOSED:
        return f"The model is {percent(verdict.confidence or 0)} sure. No person has checked it"
    return "This is not a diagnosis"


def deed(clinic: Clinic, remark: Decision | ReviewRequest) -> str:
    if isinstance(remark, ReviewRequest):
        return "asked for review"
    if not remark.outcome:
        return "replied"
    return f"decided: {headline(clinic, visit_verdict([], [remark]))}"


def finding(clinic: Clinic, review: Review) -> str:
    if review.label:
        return label_name(clinic, review.label)
    return review.problem or ("Not a plant" if review.outcome is Outcome.NOT_A_PLANT else "Unusable photo")


def review_notice(advice: Advice | GeneralAdvice) -> str:
    if isinstance(advice, Advice):
        return advice.review_notice
    return f"Reviewed by {advice.reviewer}." if advice.reviewer else "No agronomist has reviewed this text."


def label_name(clinic: Clinic, label: str) -> str:
    advice = clinic.advice.get(label)
    return advice.name if advice else display_name(label)


def guess_name(clinic: Clinic, label: str) -> str:
    """A guess about a crop whose health the model cannot assess names only the crop."""
    if crop_of(label) in clinic.engine.assessed_crops:
        return label_name(clinic, label)
    return f"{crop_name(crop_of(label))} (health not assessed)"


def box_name(clinic: Clinic, label: str, verdict: Verdict) -> str:
    """Short, and a question unless it is what the visit was diagnosed with."""
    if crop_of(label) not in clinic.engine.assessed_crops:
        return crop_name(crop_of(label)) + ("" if verdict.crop == crop_of(label) else "?")
    return condition_name(label) + ("" if verdict.label == label else "?")


def crop_list(crops: Iterable[str]) -> str:
    return ", ".join(sorted(map(crop_name, crops)))


def condition_name(label: str) -> str:
    return condition_of(label).replace("_", " ").capitalize()


def map_colour(position: int) -> str:
    return "rgb({} {} {})".format(*MAP_PALETTE[position])


def telling_photo(visit: Visit) -> VisitPhoto:
    """The photo that best shows the visit's verdict."""
    return max(
        visit.photos,
        key=lambda photo: (photo_verdict(photo).says_the_same(visit.verdict), photo.diagnosis.confidence),
    )


def phone_number(contact: str) -> str | None:
    found = re.search(r"\+?\d[\d ()-]{5,20}\d", contact)
    return re.sub(r"[ ()-]", "", found[0]) if found else None


def percent(probability: float) -> str:
    """A model is never certain, so this never rounds to 0% or 100%."""
    return "<1%" if probability < 0.005 else f"{min(probability, 0.99):.0%}"


def moment(when: datetime) -> str:
    return f"{day(when)}, {when:%H:%M}"


def is_only_on_this_computer(url: str) -> bool:
    return urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")


def sentence(message: str) -> str:
    """An error message with a capital, unless it starts with a file's name."""
    starts_with_word = message.partition(" ")[0].rstrip(":").isalpha()
    return (message[:1].upper() + message[1:] if starts_with_word else message).removesuffix(".") + "."
