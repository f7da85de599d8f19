"""A model's figures in words, for the Models page and the command line alike."""

from typing import NamedTuple

from engine.weights.card import Card, Figures, PhotoSet

_TITLES = {
    PhotoSet.OWN: "Your held-out photos",
    PhotoSet.ORIGINAL: "The original field photos",
    PhotoSet.UNKNOWN: "Other crops and things",
}


class Line(NamedTuple):
    measure: str
    before: str | None  # of the model that this one was retrained from
    value: str


def figure_tables(card: Card) -> dict[str, list[Line]]:
    """By the title of each set of photos."""
    tables = {}
    for name, figures in card.figures.items():
        parent = card.comparison and card.comparison.parent_figures.get(name)
        before = _in_words(name, parent) if parent else {}
        tables[f"{_TITLES[name]} ({figures.photos})"] = [
            Line(measure, before.get(measure), value) for measure, value in _in_words(name, figures).items()
        ]
    return tables


def _in_words(name: PhotoSet, figures: Figures) -> dict[str, str]:
    def share(count: int) -> str:
        return f"{count / max(figures.photos, 1):.0%}"

    wrong = {"Diagnosed wrongly": str(figures.misdiagnosed), "Named as another crop": str(figures.wrong_crop)}
    if name == PhotoSet.UNKNOWN:
        return wrong
    return {"Best guess right": share(figures.right), "Diagnosed": share(figures.diagnosed)} | wrong
