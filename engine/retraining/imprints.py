"""A photo as the few numbers that the heads read, and the evidence that any heads would make of them.

| Feature | Holds |
|---|---|
| leaves, photo | The condition branch's descriptors: of the leaves together, and of the whole photo |
| crop, corn | What the crop branch and the corn classifier read |
| boxes, shifts | The clearest leaves, and how each region's opinion differs from the pooled one |
| gate, corn_shift | The corn gate's answer, and the same difference for the corn classifier's views |
"""

import hashlib
import re
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import box_iou

from engine.corn.cascade import CornReading
from engine.datasets.samples import Sample
from engine.labels import CORN, crop_of
from engine.pmjdm.leaves import Leaves, leaf_weights
from engine.retraining.heads import CONDITION, CORN_CLASSIFIER, CROP, layers
from engine.training.calibration import Case
from engine.verdict.evidence import Evidence, gather
from engine.weights.memory import Entry, Imprint, Use
from engine.weights.model import Model

_KEY_LENGTH = 12
_KEPT_LEAVES = 4
_SAME_LEAF_IOU = 0.5
_FLOOR = 1e-6


def photo_key(path: Path) -> str:
    """A file named by a SHA-256 goes by that: it is a copy, perhaps reduced, of the file with that hash."""
    if re.fullmatch("[0-9a-f]{64}", path.stem):
        return path.stem[:_KEY_LENGTH]
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:_KEY_LENGTH]


def examine(model: Model, sample: Sample, use: Use, own: bool = False) -> tuple[Case, list[Imprint]]:
    """One pass over a photo. A photo to replay gives an imprint for each label that it has a leaf of."""
    # The cascade must also learn the corn that the detector does not recognise yet.
    crop = CORN if CORN in map(crop_of, sample.labels) and (own or use == Use.REPLAY) else None
    evidence, inputs = _gather_with_inputs(model, sample, crop)
    others = tuple(sorted(sample.labels - {sample.label}))
    entry = Entry(photo_key(sample.path), sample.source, sample.label, others, use, own, evidence.fault)
    weights = torch.from_numpy(leaf_weights(evidence.leaves.boxes, evidence.leaves.scores))
    if use != Use.REPLAY:
        return Case(sample, evidence), [Imprint(entry, _held_out(model, evidence, inputs, weights))]

    imprints = []
    for label in (sample.label, *others):
        shown = weights * _leaves_showing(label, sample, evidence.leaves) if others else weights
        if shown.any() or label == sample.label:
            shown = shown / shown.sum() if shown.any() else weights
            features = _descriptors(inputs, shown) | {"crop": shown @ inputs[CROP][0, 1:]}
            if evidence.corn and crop_of(label) == CORN:
                features["corn"] = inputs[CORN_CLASSIFIER].mean(0)
            imprints.append(Imprint(entry._replace(label=label, aside=label != sample.label), features))
    return Case(sample, evidence), imprints


def recall(model: Model, imprint: Imprint) -> Case:
    """What this model's heads make of a held-out photo. There is no plant map."""
    entry, features = imprint
    boxes, scores = features["boxes"][:, :4].numpy(), features["boxes"][:, 4].numpy()
    probabilities = _shifted(_pooled_opinions(model, features), features["shifts"]).numpy()
    leaves = Leaves(
        boxes=boxes,
        scores=scores,
        label_probabilities=probabilities[1:],
        crop_probabilities=np.zeros((len(boxes), len(model.detector.crops)), np.float32),
        crop_of_label=np.array(model.detector.crop_of_label),
        photo_probabilities=probabilities[0],
        descriptor=F.normalize(features["leaves"], dim=0).numpy(),
        grid=np.zeros((0, 1 + len(model.detector.crops)), np.float32),
    )
    corn = None
    if "corn" in features:
        opinion = _shifted(_opinion(model, CORN_CLASSIFIER, features["corn"]), features["corn_shift"])
        corn = CornReading(float(features["gate"]), opinion.numpy())
    sample = Sample(Path(entry.key), entry.source, entry.label, box_labels=entry.other_labels)
    return Case(sample, Evidence(leaves, corn, entry.fault))


def _gather_with_inputs(model: Model, sample: Sample, crop: str | None) -> tuple[Evidence, dict[str, Tensor]]:
    inputs: dict[str, Tensor] = {}
    hooks = [
        layer.register_forward_pre_hook(lambda _, given, name=name: inputs.update({name: given[0]}))
        for name, layer in layers(model).items()
    ]
    try:
        evidence = gather(model, sample.pixels(), crop)
    finally:
        for hook in hooks:
            hook.remove()
    return evidence, {name: tensor.float().cpu().clone() for name, tensor in inputs.items()}


def _leaves_showing(label: str, sample: Sample, leaves: Leaves) -> Tensor:
    overlap, nearest = box_iou(torch.from_numpy(leaves.boxes), torch.from_numpy(sample.boxes)).max(1)
    return (overlap > _SAME_LEAF_IOU) & torch.tensor([each == label for each in sample.box_labels])[nearest]


def _descriptors(inputs: dict[str, Tensor], weights: Tensor) -> dict[str, Tensor]:
    regions, photo = inputs[CONDITION][0].chunk(2, dim=1)
    return {"leaves": weights @ regions[1:], "photo": photo[0].clone()}


def _held_out(
    model: Model, evidence: Evidence, inputs: dict[str, Tensor], weights: Tensor
) -> dict[str, Tensor]:
    leaves, features = evidence.leaves, _descriptors(inputs, weights)
    # With fewer leaves than that, the last is repeated with no score.
    places = np.arange(_KEPT_LEAVES)
    kept, real = places.clip(max=len(leaves.boxes) - 1), places < len(leaves.boxes)
    boxes = np.column_stack([leaves.boxes[kept], leaves.scores[kept] * real])
    opinions = np.vstack([leaves.photo_probabilities, leaves.label_probabilities[kept]])
    features["boxes"] = torch.from_numpy(boxes)
    features["shifts"] = _shift(_pooled_opinions(model, features), torch.from_numpy(opinions))
    if evidence.corn:
        features["corn"] = inputs[CORN_CLASSIFIER].mean(0)
        pooled = _opinion(model, CORN_CLASSIFIER, features["corn"])
        features["corn_shift"] = _shift(pooled, torch.from_numpy(evidence.corn.probabilities))
        features["gate"] = torch.tensor(evidence.corn.gate_healthy)
    return features


def _pooled_opinions(model: Model, features: dict[str, Tensor]) -> Tensor:
    """For the whole photo, and then once for each kept leaf."""
    photo, leaves = features["photo"], features["leaves"]
    regions = torch.stack([torch.cat([photo, photo]), torch.cat([leaves, photo])])
    return _opinion(model, CONDITION, regions)[[0] + [1] * len(features["boxes"])]


def _opinion(model: Model, head: str, inputs: Tensor) -> Tensor:
    layer = model.get_submodule(head)
    return layer(inputs.to(layer.get_parameter("bias").device)).log_softmax(-1).cpu()


def _shift(pooled: Tensor, probabilities: Tensor) -> Tensor:
    return (probabilities + _FLOOR).log() - (pooled.exp() + _FLOOR).log()


def _shifted(pooled: Tensor, shift: Tensor) -> Tensor:
    """New labels come last, and have no shift."""
    return (pooled + F.pad(shift, (0, pooled.shape[-1] - shift.shape[-1]))).softmax(-1)
