"""Drawing an epoch from several sources without teaching the model to recognise the source."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from engine.datasets.samples import Sample, count_labels
from engine.labels import OTHER_DAMAGE, crop_of, is_healthy
from engine.pixels import Pixels, box_areas, cut_out
from engine.training.augmentation import add_black_background, add_flecks, graft, replace_black_background
from engine.training.recipe import Source

_SAME_CROP = 0.6


class Mixture:
    def __init__(
        self,
        samples: Sequence[Sample],
        photos_per_epoch: Mapping[str, int],
        sources: Mapping[str, Source],
        seed: int,
    ) -> None:
        self._by_source = {name: [s for s in samples if s.source == name] for name in photos_per_epoch}
        self._quota = {name: count for name, count in photos_per_epoch.items() if self._by_source[name]}
        self._sources, self._seed = sources, seed
        self._foliage = [
            s for s in samples if is_healthy(s.label) and not sources[s.source].black_backgrounds
        ]
        self._counts = {name: count_labels(pool) for name, pool in self._by_source.items()}
        self._hosts = defaultdict[str, list[list[Sample]]](list)  # by crop, then by source
        for name, pool in self._by_source.items():
            for label in filter(is_healthy, self._counts[name]):
                self._hosts[crop_of(label)].append([s for s in pool if label in s.labels])

    def __len__(self) -> int:
        return sum(self._quota.values())

    def epoch(self, number: int) -> list[Sample]:
        """Each source's quota, shuffled. A source is gone through completely before a photo repeats."""
        drawn = []
        for name, quota in self._quota.items():
            pool = self._by_source[name]
            order = np.random.default_rng(self._seed).permutation(len(pool))
            drawn += [pool[order[i % len(pool)]] for i in range(number * quota, (number + 1) * quota)]
        return [drawn[i] for i in np.random.default_rng([self._seed, number]).permutation(len(drawn))]

    def companion(self, sample: Sample, random: Generator) -> Sample:
        """A boxed photo of the same source to stand beside this one: most often of the same crop."""
        boxed = [other for other in self._by_source[sample.source] if other.box_labels]
        if random.random() < _SAME_CROP:
            boxed = [other for other in boxed if crop_of(other.label) == crop_of(sample.label)]
        return boxed[random.integers(len(boxed))]

    def show(self, sample: Sample, random: Generator) -> tuple[Sample, Pixels]:
        """A photo as training sees it, with the label that it then has."""
        source, image = self._sources[sample.source], sample.pixels()
        if source.black_backgrounds:
            image = self._change_background(image, random)
        damaged = f"{crop_of(sample.label)}-{OTHER_DAMAGE}"
        can_fleck = (
            is_healthy(sample.label) and not sample.box_labels and damaged in self._counts[sample.source]
        )
        if can_fleck and random.random() < source.flecked_share:
            return replace(sample, label=damaged), add_flecks(image, random)
        # Healthy photos are grafted too, or the seam would be a symptom.
        hosts = self._hosts[crop_of(sample.label)]
        if hosts and not sample.box_labels and random.random() < source.grafted_share:
            pool = hosts[random.integers(len(hosts))]
            image = graft(image, pool[random.integers(len(pool))].pixels(), random)
        return sample, image

    def _change_background(self, image: Pixels, random: Generator) -> Pixels:
        """Where a source has cut-out leaves on black, black says nothing about the label after this."""
        if self._foliage and random.random() < 0.75:
            foliage = self._foliage[random.integers(len(self._foliage))]
            image = replace_black_background(image, foliage.pixels())
        return add_black_background(image, random) if random.random() < 0.2 else image

    def label_priors(self, labels: Sequence[str], margin: float) -> dict[str, Tensor]:
        """Per source, what to add to the logits in training: minus `margin` for the labels that it lacks.

        The offset then explains why a source never shows those labels, and the network need not learn
        "plain background, so not Septoria" or "this camera, so streak virus".
        """
        return {
            name: torch.tensor([0.0 if label in counts else -margin for label in labels])
            for name, counts in self._counts.items()
        }


def leaf_or_photo(sample: Sample, image: Pixels, random: Generator) -> tuple[Sample, Pixels]:
    """Half the time, one of a sample's boxed leaves instead of the whole photo."""
    if not sample.box_labels or random.random() < 0.5:
        return sample, image
    areas = box_areas(sample.boxes).astype(float)
    index = random.choice(len(areas), p=areas / areas.sum())
    return replace(sample, label=sample.box_labels[index]), cut_out(image, sample.boxes[index].clip(0, 1))
