"""What one name means. Where it could mean two things, that is an error and never a guess."""

from collections import defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher

from engine.datasets.naming import published, vocabulary
from engine.datasets.naming.vocabulary import gist, singular, words_of
from engine.labels import HEALTHY, OTHER_DAMAGE, UNASSESSED, condition_of, crop_of, normalise_crop

_LONGEST_CROP = 3  # words
_LIKE_A_TYPO = 0.85
_FOR_ANY_CROP = {gist(words_of(condition)): condition for condition in (HEALTHY, OTHER_DAMAGE, UNASSESSED)}


class UnclearError(Exception):
    """The message completes a sentence that starts with the name."""


class Glossary:
    def __init__(self, known_labels: Iterable[str], crop: str | None = None) -> None:
        self.known_labels = set(known_labels)
        crops = {*vocabulary.CROPS, *map(crop_of, self.known_labels), *filter(None, [crop])}
        self._crops = {crop: crop for crop in crops} | vocabulary.CROP_SPELLINGS
        self._labels: dict[str, dict[tuple[str, ...], str]] = defaultdict(dict)
        for label, names in published.OTHER_NAMES.items():
            self._labels[crop_of(label)] |= {gist(words_of(name)): label for name in names}
        for label in sorted({*published.OTHER_NAMES, *self.known_labels}):
            self._labels[crop_of(label)][gist(words_of(condition_of(label)))] = label
        conditions = {word for labels in self._labels.values() for words in labels for word in words}
        self._telling = conditions | vocabulary.SYMPTOMS | vocabulary.HEDGES

    def take_crops(self, words: list[str]) -> tuple[set[str], list[str]]:
        """The crops that the words name, and the other words. "Sweet potato" is not a potato."""
        crops, rest, start = set(), [], 0
        while start < len(words):
            for end in range(min(len(words), start + _LONGEST_CROP), start, -1):
                if crop := self._crops.get(normalise_crop(" ".join(map(singular, words[start:end]))) or ""):
                    crops.add(crop)
                    start = end
                    break
            else:
                rest.append(words[start])
                start += 1
        return crops, rest

    def speaks_of_health(self, words: list[str]) -> bool:
        return not self._telling.isdisjoint(gist(words))

    def existing_label(self, crop: str, words: list[str]) -> str | None:
        """The label with these words, in any order or run together."""
        meant = gist(words)
        if meant in _FOR_ANY_CROP:
            return f"{crop}-{_FOR_ANY_CROP[meant]}"
        for spelling, label in self._labels[crop].items():
            if set(spelling) == set(meant) or _run_together(spelling) == _run_together(meant):
                return label
        return None

    def new_label(self, crop: str, words: list[str]) -> str:
        """For a condition that is plainly a disease or a pest, and plainly none of the crop's labels."""
        meant = gist(words)
        if rivals := sorted({label for known, label in self._labels[crop].items() if _akin(known, meant)}):
            raise UnclearError(f"may be {', '.join(rivals)} or something else")
        if vocabulary.SYMPTOMS.isdisjoint(meant) or not vocabulary.HEDGES.isdisjoint(meant):
            raise UnclearError("does not plainly name one disease or pest")
        # "Leaf" belongs to "leaf spot", but not to "rust leaf".
        condition = "_".join(word for word in words if word == "leaf" or gist([word])).removesuffix("_leaf")
        return f"{crop}-{condition}"


def _run_together(words: tuple[str, ...]) -> str:
    return "".join(words).replace("leaf", "")


def _akin(known: tuple[str, ...], meant: tuple[str, ...]) -> bool:
    """One may be a vaguer, a fuller or a misspelt form of the other."""
    alike = SequenceMatcher(None, _run_together(known), _run_together(meant)).ratio() >= _LIKE_A_TYPO
    same_symptom = bool(vocabulary.SYMPTOMS.intersection(known, meant))
    return alike or same_symptom or set(known) <= set(meant) or set(meant) <= set(known)
