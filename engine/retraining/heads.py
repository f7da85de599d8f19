"""The last layer of the condition branch, of the crop branch and of the corn classifier."""

import torch
from torch import Tensor, nn

from engine.weights.metadata import Metadata
from engine.weights.model import Model, assemble

CONDITION = "detector.condition_branch.classify"
CROP = "detector.crop_branch.classify.1"
CORN_CLASSIFIER = "cascade.classifier.classify.2"

Heads = dict[str, Tensor]  # by layer: a row for each output, with the bias last


def layers(model: Model) -> dict[str, nn.Module]:
    names = [CONDITION, CROP, CORN_CLASSIFIER] if model.cascade else [CONDITION, CROP]
    return {name: model.get_submodule(name) for name in names}


def read_heads(model: Model) -> Heads:
    return {
        name: torch.column_stack([layer.get_parameter("weight"), layer.get_parameter("bias")])
        for name, layer in layers(model).items()
    }


def with_heads(model: Model, metadata: Metadata, heads: Heads) -> Model:
    """A copy with other heads, and the labels that go with them."""
    tensors = model.state_dict()
    for name, head in heads.items():
        tensors[f"{name}.weight"], tensors[f"{name}.bias"] = head[:, :-1], head[:, -1]
    copy = assemble(metadata, tensors)
    copy.backbone_version = model.backbone_version
    return copy
