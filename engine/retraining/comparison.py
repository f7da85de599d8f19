"""Figures on held-out photos, and whether a retrained model's are better than its parent's."""

from collections.abc import Iterable, Mapping, Sequence

from engine.diagnosis import Status
from engine.labels import UNASSESSED, condition_of, crop_of, is_named
from engine.training.calibration import Case
from engine.verdict.decision import decide
from engine.weights.card import Comparison, Figures, Outcome, PhotoSet
from engine.weights.metadata import Metadata
from engine.weights.model import Model

# Shares of a set's photos. Any refit moves a few answers each way, and that must not bar every new model.
_ALLOWED_LOSS = {"right": 0.015, "well_diagnosed": 0.05}
_ALLOWED_RISE = {"misdiagnosed": 0.005, "wrong_crop": 0.015}
_GOOD_PRECISION = 0.95

_SETS = {
    PhotoSet.OWN: "your held-out photos",
    PhotoSet.ORIGINAL: "the original field photos",
    PhotoSet.UNKNOWN: "photos of other crops and things",
}
_CHANGES = {
    "right": "the right best guesses fall",
    "well_diagnosed": "the right diagnoses fall",
    "misdiagnosed": "the wrong diagnoses rise",
    "wrong_crop": "the wrongly named crops rise",
}


def measure(model: Model, sets: Mapping[PhotoSet, Sequence[Case]]) -> dict[PhotoSet, Figures]:
    return {name: _count(model, cases) for name, cases in sets.items() if cases}


def untested_labels(parent: Metadata, new: Metadata, held_out: Iterable[Case]) -> list[str]:
    """Those that only the new model would diagnose, and of which no photo could be held out."""

    def diagnosable(metadata: Metadata) -> set[str]:
        crops = metadata.assessed_crops
        return {x for x in metadata.labels if metadata.is_learnt(x) and is_named(x) and crop_of(x) in crops}

    return sorted(diagnosable(new) - diagnosable(parent) - {case.sample.label for case in held_out})


def compare(
    parent: str, old: dict[PhotoSet, Figures], new: dict[PhotoSet, Figures], untested: Sequence[str] = ()
) -> Comparison:
    """Worse on any set is worse. Better needs a gain on the service's own photos."""
    outcome, reasons = Outcome.WORSE, [fault for name in new for fault in _faults(name, old[name], new[name])]
    if not reasons:
        outcome = Outcome.NO_BETTER
        if untested:
            reasons = [f"It would diagnose {x} untested: add photos from more visits." for x in untested]
        elif PhotoSet.OWN not in new:
            reasons = ["There are too few photos to hold some out, so no gain can be shown."]
        elif not _gains(old[PhotoSet.OWN], new[PhotoSet.OWN]):
            reasons = [f"It gains nothing on {_SETS[PhotoSet.OWN]}."]
        else:
            outcome = Outcome.BETTER
    return Comparison(parent=parent, parent_figures=old, outcome=outcome, reasons=reasons)


def _count(model: Model, cases: Sequence[Case]) -> Figures:
    right = diagnosed = misdiagnosed = wrong_crop = 0
    for case in cases:
        verdict = decide(model, case.evidence, None, model.metadata.calibration)
        guess, truth = model.detector.labels[verdict.belief.argmax()], case.sample.labels
        right_crop = crop_of(guess) in map(crop_of, truth)
        crop_alone = condition_of(case.sample.label) == UNASSESSED
        is_right = right_crop if crop_alone else guess in truth
        right += is_right and verdict.status != Status.NO_PLANT
        # Where only the crop is known, a diagnosis can be seen to be wrong, but not to be right.
        diagnosed += verdict.status == Status.DIAGNOSED and not (crop_alone and is_right)
        misdiagnosed += verdict.status == Status.DIAGNOSED and not is_right
        wrong_crop += verdict.status == Status.CROP_ONLY and not right_crop
    return Figures(
        photos=len(cases), right=right, diagnosed=diagnosed, misdiagnosed=misdiagnosed, wrong_crop=wrong_crop
    )


def _faults(name: PhotoSet, old: Figures, new: Figures) -> list[str]:
    before, after = ({key: getattr(figures, key) for key in _CHANGES} for figures in (old, new))
    failed = [key for key, share in _ALLOWED_RISE.items() if after[key] - before[key] > share * new.photos]
    if name != PhotoSet.UNKNOWN:
        failed += [
            key for key, share in _ALLOWED_LOSS.items() if before[key] - after[key] > share * new.photos
        ]
    # Where the old model said nothing, as on a new crop, answers as good as the others are no fault.
    added, added_wrong = new.diagnosed - old.diagnosed, new.misdiagnosed - old.misdiagnosed
    if "misdiagnosed" in failed and added_wrong <= (1 - _GOOD_PRECISION) * added:
        failed.remove("misdiagnosed")
    return [
        f"On {_SETS[name]} ({new.photos}), {_CHANGES[key]} from {before[key]} to {after[key]}."
        for key in failed
    ]


def _gains(old: Figures, new: Figures) -> bool:
    return (
        new.right > old.right
        or new.misdiagnosed < old.misdiagnosed
        or new.well_diagnosed > old.well_diagnosed
    )
