"""The labelling form and its guide."""

import re
from collections.abc import Collection

from defusedxml.ElementTree import fromstring, tostring

from clinic.templates import templates_of
from clinic.visits.findings import Outcome
from engine.labels import display_name, is_healthy

# The names of the form's parts, by which results refer to them.
PHOTO, BOXES, VERDICT, PROBLEM = "photo", "boxes", "verdict", "problem"

# Label Studio stores these words and those of `name_in_form` in annotations, so they must not change.
LEAF = "Leaf"  # a box that takes the verdict's label
OUTCOMES = {
    "Another problem": Outcome.OTHER_PROBLEM,
    "Not a plant": Outcome.NOT_A_PLANT,
    "Unusable photo": Outcome.UNUSABLE,
}

_templates = templates_of("annotation.tasks")


def name_in_form(label: str) -> str:
    """No two labels share one. An imported model's `Tomato-late blight` would look like one of ours."""
    return display_name(label) if re.fullmatch(r"\w+-\w+", label) and label == label.casefold() else label


def labelling_form(labels: Collection[str]) -> str:
    return _templates.get_template("form.xml").render(
        labels=sorted(map(name_in_form, labels)),
        healthy=[name_in_form(label) for label in labels if is_healthy(label)],
        outcomes=list(OUTCOMES),
        leaf=LEAF,
        photo=PHOTO,
        boxes=BOXES,
        verdict=VERDICT,
        problem=PROBLEM,
    )


def with_labels(form: str, labels: Collection[str]) -> str:
    """Keeps what an admin has added: Label Studio refuses to drop a part that annotators have used."""
    edited, fresh = fromstring(form), fromstring(labelling_form(labels))
    for path in (f".//*[@name='{name}']" for name in (VERDICT, BOXES)):
        if (options := edited.find(path)) is None:
            return labelling_form(labels)
        ours = {option.get("value"): option for option in fresh.find(path)}
        options[:] = [*ours.values(), *(option for option in options if option.get("value") not in ours)]
    return tostring(edited, encoding="unicode")


def labelling_guide() -> str:
    return _templates.get_template("guide.html").render()
