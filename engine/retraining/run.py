"""A whole retraining: read the photos, fit the heads, calibrate, and compare with the parent model."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from engine.datasets.samples import NOT_A_PLANT, Sample
from engine.devices import pick_device
from engine.errors import InputError
from engine.labels import UNASSESSED, crop_of
from engine.retraining.comparison import compare, measure, untested_labels
from engine.retraining.fitting import fit_heads
from engine.retraining.heads import read_heads, with_heads
from engine.retraining.imprints import examine, photo_key, recall
from engine.retraining.selection import select
from engine.runtime import move_to
from engine.training.calibration import Case, calibrate
from engine.verdict.belief import Calibration
from engine.weights.card import Card, Outcome, PhotoSet
from engine.weights.limits import MAX_LABELS
from engine.weights.memory import Imprint, Memory, Use
from engine.weights.metadata import Metadata
from engine.weights.model import Model

Item = TypeVar("Item")
Report = Callable[[str, int, int], None]  # the stage, steps done, and steps in all

_SMALL_SOURCE = 50  # held-out photos; among fewer, one wrong label would set the thresholds


class Retraining:
    def __init__(self, parent: Model, report: Report, device: str = "auto") -> None:
        if parent.memory is None:
            raise InputError(
                f"model {parent.version} cannot be retrained: its file has no features of its training photos"
            )
        self._parent, self._memory, self._report = parent, parent.memory, report
        self._device = pick_device(device)
        self._origin = parent.memory.origin or parent.metadata
        self._first_heads = parent.memory.origin_heads or read_heads(parent)
        self.unreadable: list[str] = []  # why, for each photo that was left out

    def run(self, samples: Sequence[Sample], withdrawn: Collection[str] = ()) -> Model:
        """Of samples with the same file, the last counts. Photos with `withdrawn` keys are unlearnt."""
        return self.learn(self.read(samples, withdrawn))

    def read(self, samples: Sequence[Sample], withdrawn: Collection[str]) -> list[Imprint]:
        by_key = {}
        for sample in self._track("Listing the photos", samples):
            try:
                by_key[photo_key(sample.path)] = sample
            except OSError as error:
                self.unreadable.append(f"{sample.path.name}: {error.strerror}")
        plants = {key: sample for key, sample in by_key.items() if sample.label != NOT_A_PLANT}
        uses, imprints = select(plants, self._memory, {*withdrawn, *by_key})
        if not uses and len(imprints) == len(self._memory.imprints):
            raise InputError("there is nothing new to learn from: add a dataset, or have photos reviewed")
        if len({*self._origin.labels, *(label for s in uses for label in s.labels)}) > MAX_LABELS:
            raise InputError(f"a model can have at most {MAX_LABELS} labels; remove a dataset")
        self._report("Preparing the networks", 0, 1)
        reader = with_heads(self._parent, self._origin, self._first_heads)
        move_to(reader, self._device)
        kept = len(imprints)
        for sample, use in self._track("Reading the photos", list(uses.items())):
            try:
                imprints += examine(reader, sample, use, own=True)[1]
            except (InputError, OSError) as error:
                self.unreadable.append(str(error).replace(str(sample.path), sample.path.name))
        if uses and len(imprints) == kept:
            raise InputError(f"none of the photos can be read; the first: {self.unreadable[0]}")
        return imprints

    def learn(self, imprints: list[Imprint]) -> Model:
        self._report("Learning", 0, 1)
        memory = Memory(imprints, self._origin, self._first_heads)
        replay = memory.used_as(Use.REPLAY)
        own = [imprint.entry for imprint in replay if imprint.entry.own]
        metadata = self._with_labels(Counter(entry.label for entry in own))
        heads = fit_heads(self._first_heads, self._origin, metadata, replay)
        model = with_heads(self._parent, metadata, heads)
        model.remember(memory, self._parent.references.centre)

        self._report("Calibrating", 0, 1)
        field = memory.used_as(Use.FIELD)
        sets = {
            PhotoSet.OWN: [imprint for imprint in field if imprint.entry.own],
            PhotoSet.ORIGINAL: [imprint for imprint in field if not imprint.entry.own],
            PhotoSet.UNKNOWN: self._still_unknown(memory, metadata),
        }
        old, new = (
            {name: _recall_all(each, held_out) for name, held_out in sets.items()}
            for each in (self._parent, model)
        )
        fitted = self._calibrate(model, new, _recall_all(model, memory.used_as(Use.LAB)))

        self._report("Comparing", 0, 1)
        before = measure(self._parent, old)
        untested = untested_labels(
            self._parent.metadata, metadata, new[PhotoSet.OWN] + new[PhotoSet.ORIGINAL]
        )
        # Thresholds fitted on a few hundred photos can jump on one of them. If that alone makes the model
        # worse, it keeps its parent's. If it is worse with those too, it has the fitted ones after all.
        for calibration in (fitted, self._parent.metadata.calibration, fitted):
            model.metadata = metadata.model_copy(update={"calibration": calibration})
            figures = measure(model, new)
            comparison = compare(self._parent.version, before, figures, untested)
            if comparison.outcome != Outcome.WORSE:
                break
        model.card = Card(
            figures=figures,
            own_photos=len({entry.key for entry in own}),
            new_labels=tuple(metadata.labels[len(self._origin.labels) :]),
            comparison=comparison,
        )
        return model

    def _with_labels(self, own: Counter[str]) -> Metadata:
        """New labels come last. A crop that is assessed has no label for its unassessed photos."""
        counts = Counter(self._origin.label_counts)
        counts.update(dict(sorted(own.items())))
        assessed = self._origin.model_copy(update={"label_counts": counts}).assessed_crops
        for crop in assessed:
            if f"{crop}-{UNASSESSED}" not in self._origin.label_counts:
                del counts[f"{crop}-{UNASSESSED}"]
        return self._origin.model_copy(update={"label_counts": dict(counts)})

    def _still_unknown(self, memory: Memory, metadata: Metadata) -> list[Imprint]:
        """Not the crops of which more has been learnt. "Beans" and "common_bean" are both bean."""
        own = {imprint.entry.key for imprint in memory.imprints if imprint.entry.own}
        learnt = filter(metadata.is_learnt, metadata.labels[len(self._origin.labels) :])
        words = {word.removesuffix("s") for label in learnt for word in crop_of(label).split("_")}
        return [
            imprint
            for imprint in memory.used_as(Use.UNKNOWN)
            if imprint.entry.key not in own and crop_of(imprint.entry.label).removesuffix("s") not in words
        ]

    def _calibrate(self, model: Model, sets: dict[PhotoSet, list[Case]], lab: list[Case]) -> Calibration:
        labels, field = model.metadata.label_counts, list(sets[PhotoSet.ORIGINAL])
        own = [case for case in sets[PhotoSet.OWN] if case.sample.label in labels]
        largest = Counter(case.sample.source for case in field).most_common(1)[0][0]
        sizes = Counter(case.sample.source for case in own)
        for case in own:
            source = case.sample.source if sizes[case.sample.source] >= _SMALL_SOURCE else largest
            field.append(replace(case, sample=replace(case.sample, source=source)))
        calibration = calibrate(model, field, lab, sets[PhotoSet.UNKNOWN])
        # Learning one unknown crop leaves fewer to test with, but no fewer in the fields.
        familiarity = max(calibration.min_familiarity, self._origin.calibration.min_familiarity)
        return calibration.model_copy(update={"min_familiarity": familiarity})

    def _track(self, stage: str, items: Sequence[Item]) -> Iterator[Item]:
        for done, item in enumerate(items):
            self._report(stage, done, len(items))
            yield item


def _recall_all(model: Model, imprints: list[Imprint]) -> list[Case]:
    return [recall(model, imprint) for imprint in imprints]
