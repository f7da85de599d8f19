"""Labels for all the names of one set, from their words, their neighbours and what the user said."""

import re
from collections.abc import Collection, Iterable, Mapping

from engine.datasets.contents import Contents
from engine.datasets.naming import published, vocabulary
from engine.datasets.naming.glossary import Glossary, UnclearError
from engine.datasets.naming.vocabulary import gist, words_of
from engine.datasets.samples import NOT_A_PLANT
from engine.errors import InputError
from engine.labels import CORN, HEALTHY, UNASSESSED, crop_of

SKIP = "skip"
MAX_NAMES = 500

_LONGEST_NAME = 300
_LABEL = re.compile(r"\w{1,30}-\w{1,60}")
_NAMES_IN_A_MESSAGE = 8


def _spelling(name: str) -> str:
    return " ".join(words_of(name))


_PLANTDOC_DISEASES = {_spelling(name): label for name, label in published.PLANTDOC_DISEASES.items()}
_PLANTDOC_HEALTHY = set(map(_spelling, published.PLANTDOC_HEALTHY))
_CORN_SET = set(map(_spelling, published.CORN_SET))
_NO_PLANT = set(map(_spelling, published.NO_PLANT_NAMES))


class UnclearNamesError(InputError):
    def __init__(self, doubts: Mapping[str, str]) -> None:
        self.doubts = dict(doubts)
        listed = [f"{name!r} {doubt}" for name, doubt in doubts.items()]
        if more := listed[_NAMES_IN_A_MESSAGE:]:
            listed[_NAMES_IN_A_MESSAGE:] = [f"and {len(more)} more are unclear"]
        super().__init__("; ".join(listed))


def label_names(
    contents: Contents, known_labels: Iterable[str], crop: str | None, answers: Mapping[str, str]
) -> dict[str, str]:
    """Each name's label, NOT_A_PLANT or SKIP. `crop` is for names that give none. `answers` always win."""
    names = sorted({name for entry in contents.entries for name in entry.names})
    if len(names) > MAX_NAMES or any(len(name) > _LONGEST_NAME for name in names):
        raise InputError(f"a set may have {MAX_NAMES} class names, of up to {_LONGEST_NAME} characters")
    exported = {name for entry in contents.entries if entry.is_exported for name in entry.names}
    reader = _NameReader(names, contents.wrappers, known_labels, crop)
    labels = {name: name for name in exported if _LABEL.fullmatch(name)}
    for typed_name, typed_label in answers.items():
        labels |= dict.fromkeys(_names_meant(typed_name, names), reader.typed_label(typed_label))
    doubts = {}
    for name in names:
        if name not in labels and contents.unread_table:
            doubts[name] = f"holds all the photos, and {contents.unread_table} is not COCO, YOLO or VOC"
        elif name not in labels:
            try:
                labels[name] = reader.label(name)
                if labels[name] != NOT_A_PLANT and not _LABEL.fullmatch(labels[name]):
                    doubts[name] = "is too long for a label"
            except UnclearError as doubt:
                doubts[name] = str(doubt)
    if doubts:
        raise UnclearNamesError(doubts)
    return labels


def _names_meant(typed: str, names: Collection[str]) -> list[str]:
    """The name itself, else all that are spelt much like it or lie in a folder that is."""

    def loose(name: str) -> str:
        return re.sub(r"[\s_-]+", " ", name).strip().casefold()

    meant = [name for name in names if loose(typed) in map(loose, [name, *name.split("/")])]
    if not meant:
        some = ", ".join(map(repr, list(names)[:_NAMES_IN_A_MESSAGE]))
        raise InputError(f"the set has no name {typed!r}; it has names such as {some}")
    return [typed] if typed in names else meant


class _NameReader:
    def __init__(
        self, names: list[str], wrappers: list[str], known_labels: Iterable[str], crop: str | None
    ) -> None:
        known_labels = list(known_labels)
        crop = _typed_crop(Glossary(known_labels), crop) if crop and crop.strip() else None
        self._glossary = Glossary(known_labels, crop)
        spellings = [_spelling(name.rpartition("/")[2]) for name in names]
        self._is_plantdoc = not _PLANTDOC_DISEASES.keys().isdisjoint(spellings)
        self._is_only_name = len(names) == 1
        self._crop = crop or self._crop_in(wrappers) or (CORN if set(spellings) == _CORN_SET else None)
        self._crops_with_conditions = {
            crop_of(label) for label in known_labels if not label.endswith(UNASSESSED)
        }
        for name in names:
            crops, rest = self._glossary.take_crops(words_of(name))
            if gist(rest) and not self._is_only_name:
                self._crops_with_conditions |= crops or {self._crop or ""}
        self._new_labels: dict[tuple[str, frozenset[str]], str] = {}

    def label(self, name: str) -> str:
        telling = self._telling_part(name)
        spelling = _spelling(telling)
        if spelling in _NO_PLANT:
            return NOT_A_PLANT
        if spelling in _PLANTDOC_DISEASES:
            return _PLANTDOC_DISEASES[spelling]
        crop, words = self._crop_and_rest(telling)
        if self._is_plantdoc and spelling in _PLANTDOC_HEALTHY:
            return f"{crop}-{HEALTHY}"
        if label := self._glossary.existing_label(crop, words):
            return label
        if not gist(words) or (self._is_only_name and not self._glossary.speaks_of_health(words)):
            if crop in self._crops_with_conditions:
                raise UnclearError(f"does not say whether the {crop} is healthy")
            return f"{crop}-{UNASSESSED}"
        # Cucumber mosaic virus is a disease of peppers too.
        if self._crop not in (None, crop):
            raise UnclearError(f"names {crop}, in a set of {self._crop}")
        label = self._glossary.new_label(crop, words)
        return self._new_labels.setdefault((crop, frozenset(gist(words))), label)

    def typed_label(self, typed: str) -> str:
        """What the user types may be any new `crop-condition`."""
        if typed.strip().casefold() == SKIP:
            return SKIP
        if _spelling(typed) in _NO_PLANT:
            return NOT_A_PLANT
        crop, *condition = (words_of(part) for part in re.split("[-:]", typed, maxsplit=1))
        if crop and condition and condition[0] and not self._glossary.speaks_of_health(crop):
            named = _typed_crop(self._glossary, " ".join(crop))
            label = self._glossary.existing_label(named, condition[0]) or f"{named}-{'_'.join(condition[0])}"
            if _LABEL.fullmatch(label):
                return label
        try:
            crop_named, words = self._crop_and_rest(typed)
            if label_meant := self._glossary.existing_label(crop_named, words):
                return label_meant
        except UnclearError:
            pass
        raise InputError(f"{typed!r} is not a label: write crop-condition, such as bean-rust, or {SKIP}")

    def _telling_part(self, name: str) -> str:
        """Of `color/Tomato/Healthy/batch 2`, the middle two."""
        parts = name.split("/")
        said = [self._glossary.take_crops(words_of(part)) for part in parts]
        speaks = [self._glossary.speaks_of_health(rest) for _, rest in said]
        if not any(speaks):
            return name
        kept = zip(parts, said, speaks, strict=True)
        return "/".join(part for part, (crops, _), of_health in kept if crops or of_health)

    def _crop_and_rest(self, name: str) -> tuple[str, list[str]]:
        crops, words = self._glossary.take_crops(words_of(name))
        before, divider, after = name.rpartition("/")[2].partition("___")
        if not crops and divider and words_of(before):
            return "_".join(words_of(before)), words_of(after)
        if len(crops) > 1:
            raise UnclearError(f"names several crops ({', '.join(sorted(crops))})")
        if crop := next(iter(crops), self._crop):
            return crop, words
        raise UnclearError("names no crop")

    def _crop_in(self, wrappers: list[str]) -> str | None:
        """The crop in a title that says no more, such as `Tomato leaf disease.v2i.yolov8`."""
        found = set()
        for wrapper in wrappers:
            crops, rest = self._glossary.take_crops(words_of(wrapper))
            if all(word in vocabulary.TITLE_WORDS or not word.isalpha() for word in gist(rest)):
                found |= crops
        return found.pop() if len(found) == 1 else None


def _typed_crop(glossary: Glossary, typed: str) -> str:
    crops, rest = glossary.take_crops(words_of(typed))
    crop = crops.pop() if len(crops) == 1 and not gist(rest) else "_".join(words_of(typed))
    if len(crops) > 1 or not _LABEL.fullmatch(f"{crop}-{HEALTHY}"):
        raise InputError(f"{typed!r} is not the name of one crop")
    return crop
