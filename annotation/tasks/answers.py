"""From Label Studio's annotations to reviews. Nothing is guessed: without a verdict there is no review."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from annotation.tasks import form
from annotation.tasks.task import Annotation, Task
from clinic.visits.findings import MAX_PROBLEM_LENGTH, Outcome, Review
from engine.diagnosis import Box
from engine.labels import is_healthy

_UNNAMED_PROBLEM = "A problem that the reviewer did not name"

# A box may overhang the photo, but not by more than the photo's size.
_Percent = Annotated[float, Field(ge=-100, le=200)]


class Rectangle(BaseModel):
    """In percent of the photo. It is turned clockwise about its corner at (x, y), in degrees."""

    x: _Percent
    y: _Percent
    width: _Percent
    height: _Percent
    rotation: FiniteFloat | None = None
    rectanglelabels: list[str] = []

    @property
    def name(self) -> str:
        return next(iter(self.rectanglelabels), form.LEAF)

    def enclosing_box(self, width: int, height: int) -> tuple[float, float, float, float] | None:
        """Pixels inside a photo of this size, or None if less than one is left."""
        turn = math.radians(self.rotation or 0)
        across, down = self.width * width / 100, self.height * height / 100
        corners = [(0, 0), (across, 0), (0, down), (across, down)]
        xs = [self.x * width / 100 + x * math.cos(turn) - y * math.sin(turn) for x, y in corners]
        ys = [self.y * height / 100 + x * math.sin(turn) + y * math.cos(turn) for x, y in corners]
        left, top, right, bottom = max(min(xs), 0), max(min(ys), 0), min(max(xs), width), min(max(ys), height)
        if right - left >= 1 and bottom - top >= 1:
            return round(left, 1), round(top, 1), round(right, 1), round(bottom, 1)
        return None


class Answers(NamedTuple):
    reviews: list[Review]
    remarks: list[str]  # about what could not be used


class _NoVerdictError(Exception):
    """Its text follows the annotator's name."""


def read_answers(tasks: Sequence[Task], labels: Iterable[str], size: tuple[int, int]) -> Answers:
    """One review for each annotator: their latest that has a verdict. `tasks` are all for one photo."""
    known = {name: label for label in labels for name in (label, form.name_in_form(label))}
    predicted = {
        region: rectangle.name
        for task in tasks
        for prediction in task.predictions
        for region, rectangle in _rectangles(prediction.result)
    }
    reviews: dict[str, Review] = {}
    remarks = []
    for annotation in sorted(
        (each for task in tasks for each in task.annotations), key=lambda a: a.updated_at
    ):
        author = _author(annotation)
        try:
            review = _finding(annotation, author, known)
            if review.label:
                named = _named_rectangles(annotation, review.label, known, predicted)
                if unknown := sorted({name for name, _ in named} - known.keys()):
                    remarks.append(f"{author} used a box label that is not ours: {', '.join(unknown)[:200]}")
                review.boxes = _boxes(named, review.label, known, size)
            reviews[annotation.created_username] = review
        except _NoVerdictError as error:
            remarks.append(f"{author} {error}")
    return Answers(list(reviews.values()), list(dict.fromkeys(remarks)))


def _author(annotation: Annotation) -> str:
    """Label Studio writes "Name email, id"."""
    return annotation.created_username.rpartition(",")[0].strip() or "An annotator"


def _finding(annotation: Annotation, author: str, known: Mapping[str, str]) -> Review:
    if annotation.was_cancelled:
        raise _NoVerdictError("skipped it")
    choices = _texts(annotation.result, form.VERDICT, "choices")
    if len(choices) != 1:
        raise _NoVerdictError("gave more than one verdict" if choices else "gave no verdict")
    [choice] = choices
    # A choice that someone added to the form is a problem without a label.
    outcome = Outcome.LABEL if choice in known else form.OUTCOMES.get(choice, Outcome.OTHER_PROBLEM)
    named = " ".join(_texts(annotation.result, form.PROBLEM, "text")) if choice in form.OUTCOMES else choice
    return Review(
        author=author,
        created_at=annotation.created_at,
        outcome=outcome,
        label=known.get(choice),
        problem=named[:MAX_PROBLEM_LENGTH] or _UNNAMED_PROBLEM,
    )


def _named_rectangles(
    annotation: Annotation, verdict: str, known: Mapping[str, str], predicted: Mapping[str, str]
) -> list[tuple[str, Rectangle]]:
    """Annotators who overrule the model seldom relabel its boxes, which must not teach its mistake back."""
    drawn = _rectangles(annotation.result)
    overruled = is_healthy(verdict) or all(known.get(rectangle.name) != verdict for _, rectangle in drawn)
    best_guess = next(iter(predicted.values()), None)
    named = []
    for region, rectangle in drawn:
        name = rectangle.name
        stale = overruled and name == predicted.get(region) and known.get(name) != verdict
        if name == form.LEAF or (stale and (name == best_guess or is_healthy(verdict))):
            named.append((verdict, rectangle))
        elif not stale:
            named.append((name, rectangle))
    return named


def _boxes(
    named: list[tuple[str, Rectangle]], verdict: str, known: Mapping[str, str], size: tuple[int, int]
) -> list[Box]:
    if is_healthy(verdict) and not all(name in known and is_healthy(known[name]) for name, _ in named):
        raise _NoVerdictError("chose healthy, but boxed a sick leaf")
    return [
        Box(xyxy=xyxy, label=known[name], score=1)
        for name, rectangle in named
        if name in known and (xyxy := rectangle.enclosing_box(*size))
    ]


def _rectangles(result: Any) -> list[tuple[str, Rectangle]]:
    found = []
    for part in _parts(result, form.BOXES):
        with suppress(ValidationError):
            found.append((str(part.get("id")), Rectangle.model_validate(part["value"])))
    return found


def _texts(result: Any, name: str, field: str) -> list[str]:
    values = [part["value"].get(field) for part in _parts(result, name)]
    texts = [text for value in values for text in (value if isinstance(value, list) else [value])]
    return [text.strip() for text in texts if isinstance(text, str) and text.strip()]


def _parts(result: Any, name: str) -> list[dict[str, Any]]:
    return [
        part
        for part in (result if isinstance(result, list) else [])
        if isinstance(part, dict) and part.get("from_name") == name and isinstance(part.get("value"), dict)
    ]
