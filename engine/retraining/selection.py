"""Which of a service's photos are learnt, which are held out, and what is kept of earlier retrainings."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from engine.datasets.samples import Sample
from engine.weights.memory import Imprint, Memory, Use

MAX_PHOTOS_PER_LABEL = 250  # a linear layer gains little from more, and each photo enlarges the file
_HELD_OUT_ONE_IN = 5


class Selection(NamedTuple):
    uses: dict[Sample, Use]
    kept: list[Imprint]  # the first training's photos, and earlier retrainings' that are no longer at hand


def select(samples: Mapping[str, Sample], memory: Memory, withdrawn: Collection[str]) -> Selection:
    """`samples` are by key. What `memory` has of them, or of the `withdrawn` keys, is outdated."""
    original = [imprint for imprint in memory.imprints if not imprint.entry.own]
    earlier = [imprint for imprint in memory.imprints if imprint.entry.own]
    # Learning a photo that the first training held out would flatter every comparison.
    known = {imprint.entry.key for imprint in original if imprint.entry.use != Use.UNKNOWN}
    fresh = {key: sample for key, sample in samples.items() if key not in known}
    absent = [entry for entry, _ in earlier if entry.key not in samples and entry.key not in withdrawn]
    chosen = _within_limit(
        {(sample.label, sample.source, key) for key, sample in fresh.items()}
        | {(entry.label, entry.source, entry.key) for entry in absent if not entry.aside}
    )
    before = {entry.key: entry.use for entry, _ in earlier}
    uses = _split({key: fresh[key] for key in sorted(chosen & fresh.keys())}, before)
    carried = chosen - fresh.keys()
    return Selection(uses, original + [imprint for imprint in earlier if imprint.entry.key in carried])


def _within_limit(photos: Iterable[tuple[str, str, str]]) -> set[str]:
    """Each label's sources take turns, so that a large dataset does not crowd out the corrections."""
    turns: Counter[tuple[str, str]] = Counter()
    by_label = defaultdict(list)
    for label, source, key in sorted(photos):
        turns[label, source] += 1
        by_label[label].append((turns[label, source], key))
    return {key for queue in by_label.values() for _, key in sorted(queue)[:MAX_PHOTOS_PER_LABEL]}


def _split(samples: dict[str, Sample], before: dict[str, Use]) -> dict[Sample, Use]:
    """Whole groups are held out, up to a fifth of each label. Never one that the parent model learnt."""
    groups = defaultdict(list)
    for key, sample in samples.items():
        groups[sample.group or key].append(key)
    totals = Counter(sample.label for sample in samples.values())
    room = Counter({label: total // _HELD_OUT_ONE_IN for label, total in totals.items()})
    uses: dict[Sample, Use] = {}
    # Those held out before come first, and the others in the order of their keys, which is a random one.
    for keys in sorted(groups.values(), key=lambda keys: Use.FIELD not in map(before.get, keys)):
        needed = Counter(samples[key].label for key in keys)
        held_out = needed <= room and Use.REPLAY not in map(before.get, keys)
        if held_out:
            room -= needed
        uses |= dict.fromkeys((samples[key] for key in keys), Use.FIELD if held_out else Use.REPLAY)
    return uses
