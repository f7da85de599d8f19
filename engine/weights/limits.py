"""Bounds on what a weights file may ask for. Its header is a stranger's word, and sizes the work."""

import math
import re

import timm

from engine.errors import InputError
from engine.weights.metadata import Metadata

MAX_LABELS = 250  # the plant map numbers crops in one byte

_MAX_LABEL_LENGTH = 100


def check_limits(metadata: Metadata) -> None:
    detector, corn, crf = metadata.detector, metadata.corn, metadata.detector.crf
    for backbone in (detector.backbone, corn.backbone):
        # timm fetches what a name such as hf-hub:someone/something points to.
        if not (re.fullmatch(r"[\w.]+", backbone) and timm.is_model(backbone)):
            raise InputError(f"its backbone {backbone[:60]!r} is not one that timm has built in")
    for name, value, most in (
        ("number of labels", len(metadata.labels), MAX_LABELS),
        ("longest label", max(map(len, metadata.labels), default=0), _MAX_LABEL_LENGTH),
        ("input side", detector.input_side, 1280),
        ("number of fused channels", detector.fused_channels, 1024),
        ("number of anchors", len(detector.anchors.scales) * len(detector.anchors.ratios), 64),
        ("number of proposals", detector.proposals, 300),
        ("CRF side", crf.side, 256),
        ("CRF radius", crf.radius, 6),
        ("number of CRF iterations", crf.iterations, 30),
        ("gate side", corn.gate_side, 512),
        ("gate depth", corn.gate_depth, 8),
        ("corn classifier side", corn.classifier_side, 640),
    ):
        if not 1 <= value <= most:
            raise InputError(f"its {name} is {value}, and must be from 1 to {most}")
    for label in metadata.labels:
        # Labels go into Label Studio's form for good, which is XML and reads $ as the start of a variable.
        if not label.isprintable() or "$" in label:
            raise InputError(f"its label {label!r} holds a control character or a $")
    if not all(map(math.isfinite, metadata.calibration.model_dump().values())):
        raise InputError("its thresholds are not all numbers")
