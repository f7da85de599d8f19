"""New heads: as close as they can stay to the first training's, on its photos, while learning the others.

Every retraining starts again from the first heads. So a photo counts once however often it is learnt,
and a correction that is changed leaves no trace.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from engine.labels import crop_of
from engine.retraining.heads import CONDITION, CORN_CLASSIFIER, CROP, Heads
from engine.weights.memory import Imprint
from engine.weights.metadata import MIN_PHOTOS_PER_LABEL, Metadata

# Stiffnesses: each is the inverse of how many logits one photo can move its own answer by.
_FIRM, _YIELDING, _FREE = 1.5, 0.3, 0.005
_BIAS_INPUT = 0.5
_PHOTO_WEIGHT = 1 / 3  # as in the verdict
_STEPS = 150


class _Rows(NamedTuple):
    inputs: Tensor
    weights: Tensor
    names: list[str]  # the label or crop of each row

    def photos_of(self, name: str) -> int:
        return round(float(self.weights[[each == name for each in self.names]].sum()))


def fit_heads(first: Heads, origin: Metadata, metadata: Metadata, replay: Sequence[Imprint]) -> Heads:
    def crops(labels: list[str]) -> list[str]:
        return sorted(set(map(crop_of, labels)))

    original, own = ([each for each in replay if each.entry.own == is_own] for is_own in (False, True))
    heads = dict(first)
    for name, rows_of, old, new in (
        (CONDITION, _condition_rows, origin.labels, metadata.labels),
        (CROP, _crop_rows, crops(origin.labels), crops(metadata.labels)),
        (CORN_CLASSIFIER, _corn_rows, origin.corn_labels, metadata.corn_labels),
    ):
        if (taught := rows_of(own)).names:
            heads[name] = _fit(first[name], old, new, rows_of(original), taught, sigmoid=name == CROP)
    return heads


def _condition_rows(imprints: list[Imprint]) -> _Rows:
    leaves = _rows(imprints, lambda x: torch.cat([x["leaves"], x["photo"]]), 1 - _PHOTO_WEIGHT)
    chief = [imprint for imprint in imprints if not imprint.entry.aside]
    photos = _rows(chief, lambda x: x["photo"].repeat(2), _PHOTO_WEIGHT)
    return _Rows(
        torch.cat([leaves.inputs, photos.inputs]),
        torch.cat([leaves.weights, photos.weights]),
        leaves.names + photos.names,
    )


def _crop_rows(imprints: list[Imprint]) -> _Rows:
    rows = _rows(imprints, lambda x: x["crop"])
    return rows._replace(names=list(map(crop_of, rows.names)))


def _corn_rows(imprints: list[Imprint]) -> _Rows:
    """The classifier reads whole photos, so leaves set aside teach it only that their label exists."""
    rows = _rows([imprint for imprint in imprints if "corn" in imprint.features], lambda x: x["corn"])
    chief = [not imprint.entry.aside for imprint in imprints if "corn" in imprint.features]
    return rows._replace(weights=torch.tensor(chief).float())


def _rows(imprints: list[Imprint], read: Callable[[dict[str, Tensor]], Tensor], weight: float = 1) -> _Rows:
    inputs = torch.stack([read(each.features) for each in imprints]) if imprints else torch.zeros(0)
    return _Rows(inputs, torch.full([len(imprints)], float(weight)), [each.entry.label for each in imprints])


def _fit(first: Tensor, old: list[str], new: list[str], original: _Rows, own: _Rows, sigmoid: bool) -> Tensor:
    """`old` and `new` name the outputs. The original photos are to keep the first head's opinion of them."""
    is_old = torch.tensor([name in old for name in new])
    start = first.mean(0).repeat(len(new), 1)
    start[is_old] = first[[old.index(name) for name in new if name in old]]
    inputs = torch.cat([original.inputs, own.inputs])
    before = F.linear(inputs, start[:, :-1], start[:, -1])
    opinions = before[: len(original.names)].masked_fill(~is_old, -torch.inf)
    opinions = opinions.sigmoid() if sigmoid else opinions.softmax(1)
    # A photo labelled with a crop alone may have any of that crop's labels.
    allowed = torch.tensor(
        [[name == x if name in new else crop_of(name) == crop_of(x) for x in new] for name in own.names]
    )

    # In these units a stiffness means the same for every head and backbone.
    centre = original.inputs.mean(0)
    spread = (original.inputs - centre).square().sum(1).mean().sqrt().clamp(min=1e-6)
    centred = F.pad((inputs - centre) / spread, (0, 1), value=_BIAS_INPUT)
    freedom = torch.tensor([[_stiffness(own.photos_of(name), name in old) ** -0.5] for name in new])
    change = torch.zeros_like(start, requires_grad=True)
    optimizer = torch.optim.LBFGS([change], max_iter=_STEPS, history_size=20, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        kept, taught = (before + centred @ (freedom * change).T).split([len(original.names), len(own.names)])
        if sigmoid:
            forgotten = F.binary_cross_entropy_with_logits(kept, opinions, reduction="none").sum(1)
            missed = F.binary_cross_entropy_with_logits(taught, allowed.float(), reduction="none").sum(1)
        else:
            forgotten = F.cross_entropy(kept, opinions, reduction="none")
            missed = -taught.log_softmax(1).masked_fill(~allowed, -torch.inf).logsumexp(1)
        total = forgotten @ original.weights + missed @ own.weights + change.square().sum() / 2
        total.backward()
        return total

    optimizer.step(loss)
    moved = freedom * change.detach()
    weight = moved[:, :-1] / spread
    return start + torch.column_stack([weight, _BIAS_INPUT * moved[:, -1] - weight @ centre])


def _stiffness(photos: int, is_old: bool) -> float:
    """An output moves freely only when enough photos agree, since any one of them may be mislabelled."""
    if is_old:
        return _FIRM if photos < MIN_PHOTOS_PER_LABEL else _YIELDING
    return max(_FREE, _FIRM / max(photos, 1) ** 1.5)
