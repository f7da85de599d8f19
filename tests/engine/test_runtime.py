import torch

from engine import runtime
from engine.weights.model import load_model


def test_a_damaged_cache_is_compiled_again(tiny_run, tmp_path, monkeypatch):
    def features():
        model = load_model(tiny_run / "run" / "model.safetensors")
        model.cascade, side = None, model.metadata.detector.input_side
        runtime.move_to(model, torch.device("cpu"))
        return model.detector.backbone(torch.full((1, 3, side, side), 0.5))[-1]

    monkeypatch.setattr(runtime, "user_cache_path", lambda _: tmp_path)
    first = features()
    (cached,) = tmp_path.iterdir()
    whole = cached.read_bytes()
    middle = len(whole) // 2
    cached.write_bytes(whole[:middle] + bytes(4096) + whole[middle + 4096 :])
    assert torch.equal(features(), first)
    monkeypatch.delattr(runtime, "_export")
    assert torch.equal(features(), first)
