import json
from dataclasses import replace

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from engine.errors import InputError
from engine.runtime import move_to
from engine.weights.model import _checksum, load_model, save_model
from tests.made_up_photos import COLOURS


@pytest.fixture
def weights(tiny_run):
    return tiny_run / "run" / "model.safetensors"


def test_weights_carry_labels_counts_preprocessing_and_credits(weights):
    metadata = load_model(weights).metadata
    assert metadata.label_counts == dict.fromkeys(sorted(COLOURS), 15)
    assert metadata.credits == {"drawn": "Drawn by the tests"}
    assert (metadata.detector.input_side, metadata.corn.classifier_side) == (96, 32)


def test_saving_again_loses_nothing(weights, tmp_path):
    model = load_model(weights)
    save_model(model, tmp_path / "again.safetensors")
    again = load_model(tmp_path / "again.safetensors").state_dict()
    assert all(torch.allclose(again[name], tensor) for name, tensor in model.state_dict().items())


def test_the_compiled_networks_agree_with_their_torch_definition(weights, without_gradients):
    plain, compiled = load_model(weights), load_model(weights)
    move_to(compiled, torch.device("cpu"))
    images, leaves = torch.rand(1, 3, 96, 96), torch.rand(2, 3, 32, 32)
    for exact, quick in zip(plain.detector.backbone(images), compiled.detector.backbone(images), strict=True):
        assert torch.cosine_similarity(exact.flatten(), quick.flatten(), dim=0) > 0.99
    assert torch.allclose(plain.cascade.classifier(leaves), compiled.cascade.classifier(leaves), atol=1e-3)


def test_unusable_weights_name_the_cause(weights, tmp_path):
    path = tmp_path / "weights.safetensors"
    with pytest.raises(InputError, match="no weights file"):
        load_model(path)
    path.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(InputError, match="damaged"):
        load_model(path)
    save_file({"other": torch.zeros(1)}, path)
    with pytest.raises(InputError, match="not a weights file"):
        load_model(path)
    path.write_bytes(weights.read_bytes().replace(b'format\\": 1', b'format\\": 2'))
    with pytest.raises(InputError, match="format 2"):
        load_model(path)


def test_a_changed_byte_among_the_numbers_is_noticed(weights, tmp_path):
    data = bytearray(weights.read_bytes())
    data[-1000] ^= 0x40
    (tmp_path / "rotten.safetensors").write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "rotten.safetensors")


def rewritten(weights, path, settings=None, tensors=None):
    """A file as someone else's program might write it, with a right checksum."""
    with safe_open(weights, "pt") as file:
        header = json.loads(file.metadata()["leafclinic"])
    description, packed = json.loads(header["model"]), load_file(weights) | (tensors or {})
    for group, changes in (settings or {}).items():
        description[group] |= changes
    header["model"] = json.dumps(description)
    header["checksum"] = _checksum(packed, header["model"] + header["card"])
    save_file(packed, path, {"leafclinic": json.dumps(header)})
    return path


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"detector": {"backbone": "hf-hub:someone/test_convnext"}}, "built in"),
        ({"corn": {"backbone": "local-dir:elsewhere"}}, "built in"),
        ({"detector": {"backbone": "convnext_xxlarge"}}, "damaged"),
        ({"corn": {"backbone": "test_vit"}}, "damaged"),
        ({"detector": {"input_side": 32_000}}, "input side is 32000"),
        ({"detector": {"crf": {"iterations": 10**9}}}, "CRF iterations"),
        ({"detector": {"proposals": -1}}, "proposals"),
        ({"corn": {"gate_depth": 10**9}}, "gate depth"),
        ({"label_counts": {f"crop{n}-rust": 20 for n in range(300)}}, "number of labels"),
        ({"label_counts": {"bean-\x1b[2J": 20}}, "control character"),
        ({"label_counts": {"$bean-rust": 20}}, "control character or a"),
        ({"calibration": {"min_confidence": float("nan")}}, "not all numbers"),
    ],
)
def test_a_header_cannot_ask_for_downloads_or_unbounded_work(weights, tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        load_model(rewritten(weights, tmp_path / "odd.safetensors", settings))


def test_a_memory_cannot_name_other_networks_to_retrain_from(weights, tmp_path):
    model = load_model(weights)
    corn = model.metadata.corn.model_copy(update={"backbone": "hf-hub:someone/something"})
    model.memory = replace(model.memory, origin=model.metadata.model_copy(update={"corn": corn}))
    save_model(model, tmp_path / "odd.safetensors")
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "odd.safetensors")


@pytest.mark.parametrize(
    "tensors",
    [
        {"wide": torch.ones(10**5, 1, dtype=torch.int8), "wide:scale": torch.ones(1, 10**5)},
        {"detector.condition_branch.classify.bias": torch.full([4], torch.nan)},
        {"memory.present.crop": torch.ones(3, dtype=torch.bool)},
        {"memory.index": torch.zeros(3, dtype=torch.uint8)},
    ],
    ids=["a scale that broadcasts", "not numbers", "a short mask", "no index"],
)
def test_tensors_that_do_not_fit_are_refused(weights, tmp_path, tensors):
    assert load_model(rewritten(weights, tmp_path / "same.safetensors")).memory
    with pytest.raises(InputError, match="damaged"):
        load_model(rewritten(weights, tmp_path / "odd.safetensors", tensors=tensors))
