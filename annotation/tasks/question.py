"""What an annotator is shown for a photo. No farm, contact, district, position or file name goes along."""

import io
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from annotation.tasks import form
from annotation.tasks.choice import Purpose
from clinic.visits.details import VisitDetails
from clinic.visits.visit import Visit, VisitPhoto
from engine.diagnosis import Box, Diagnosis
from engine.labels import crop_name, crop_of, display_name, is_named
from engine.photos import read_photo

# "Label All Tasks" shows only the predictions of one version, so the real one goes in the task's data.
PREDICTION_VERSION = "leafclinic"

_MOST_SUGGESTIONS = 3
# Degrees with their decimals or signs, and phone numbers. A date written with hyphens is neither.
_PRIVATE_NUMBER = (
    r"-?\d+[.,]\d{3,}|\d+°\s*\d+\s*['\u2032][\d\s.\"\u2033]*|(?<![\d+-])\+?\d(?:[ ()-]{0,2}\d){8,}"
)


def upright_jpeg(original: Path) -> bytes:
    encoded = io.BytesIO()
    read_photo(original).image.save(encoded, "JPEG", quality=88)
    return encoded.getvalue()


def task_for(
    visit: Visit, photo: VisitPhoto, key: str, purpose: Purpose, image: str, trusted: Collection[str]
) -> dict[str, Any]:
    """`trusted` are the labels that may be suggested. An audit shows nothing that hints at the prediction."""
    diagnosis, blind = photo.diagnosis, purpose is Purpose.AUDIT
    boxes = [
        _box(number, box, diagnosis, [] if blind else trusted) for number, box in enumerate(diagnosis.boxes)
    ]
    suggestions = "Judge this one without suggestions." if blind else _suggestions(diagnosis, trusted)
    return {
        "data": {
            "image": image,
            "purpose": purpose.value,
            "field": _from_the_field(visit, blind),
            "suggestions": suggestions,
            "model": diagnosis.model,
            "key": key,
        },
        "predictions": [{"model_version": PREDICTION_VERSION, "result": boxes}] if boxes else [],
    }


def without_private_details(text: str, details: VisitDetails) -> str:
    """Officers repeat the farm, a phone number or a position in their notes."""
    names = sorted(filter(None, [details.farm, details.contact]), key=len, reverse=True)
    words = [r"(?<!\w)" + r"\s+".join(map(re.escape, name.split())) + r"(?!\w)" for name in names]
    return re.sub("|".join([*words, _PRIVATE_NUMBER]), "[…]", text, flags=re.IGNORECASE)


def _box(number: int, box: Box, diagnosis: Diagnosis, trusted: Collection[str]) -> dict[str, Any]:
    sides = [diagnosis.width, diagnosis.height] * 2
    left, top, right, bottom = (
        min(max(100 * pixels / side, 0), 100) for pixels, side in zip(box.xyxy, sides, strict=True)
    )
    return {
        "id": f"model{number}",
        "from_name": form.BOXES,
        "to_name": form.PHOTO,
        "type": "rectanglelabels",
        "value": {"x": left, "y": top, "width": right - left, "height": bottom - top, "rotation": 0}
        | {"rectanglelabels": [form.name_in_form(box.label) if box.label in trusted else form.LEAF]},
    }


def _from_the_field(visit: Visit, blind: bool) -> str:
    details = visit.details
    # An officer who doubts a diagnosis names it.
    doubts = [] if blind else [request.message for request in visit.review_requests[-1:]]
    said = [
        ("Crop", details.crop or "not given"),
        ("Growth stage", details.growth_stage),
        ("Notes", details.notes),
        *(("The officer doubts the model", doubt) for doubt in doubts),
    ]
    return "\n".join(f"{what}: {without_private_details(text, details)}" for what, text in said if text)


def _suggestions(diagnosis: Diagnosis, trusted: Collection[str]) -> str:
    def name(label: str) -> str:
        if label in trusted or not is_named(label):
            return display_name(label)
        return f"{crop_name(crop_of(label))}, health not assessed"

    likely = [each for each in diagnosis.candidates[:_MOST_SUGGESTIONS] if each.probability >= 0.01]
    # A model is never certain.
    lines = [f"{name(each.label)} {min(each.probability, 0.99):.0%}" for each in likely]
    reason = [diagnosis.reason.explanation] if diagnosis.reason else []
    return "\n".join([*reason, *(["The model suggests:", *lines] if lines else [])])
