import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.datasets.samples import Sample
from engine.pixels import cut_out
from engine.training.augmentation import add_flecks, graft
from engine.training.mixture import Mixture
from engine.training.mosaic import Scene, mosaic
from engine.training.recipe import Source

GREEN = (60, 140, 50)


@given(st.sampled_from([2, 4]), st.integers(0, 10_000))
def test_a_mosaic_keeps_each_box_on_its_leaf(count, seed):
    random, scenes = np.random.default_rng(seed), []
    for number in range(1, count + 1):
        image = np.zeros((100, 200, 3), np.uint8)
        corner = random.integers(0, 50, 2) / 100
        box = np.float32([*corner, *(corner + random.integers(30, 50, 2) / 100)])
        cut_out(image, box)[:] = 60 * number
        scenes.append(Scene(image, box[None], (str(number),)))
    joined = mosaic(scenes, 160, random)
    assert len(joined.labels) == count
    for box, label in zip(joined.boxes, joined.labels, strict=True):
        rows, columns = np.nonzero(joined.image[..., 0] == 60 * int(label))
        inside = cut_out(joined.image, box)[2:-2, 2:-2]
        assert (inside == 60 * int(label)).all()
        assert np.median(columns) / 160 == pytest.approx((box[0] + box[2]) / 2, abs=0.03)
        assert np.median(rows) / 160 == pytest.approx((box[1] + box[3]) / 2, abs=0.03)


@given(st.integers(0, 10_000))
def test_flecks_are_small_and_land_on_the_leaf(seed):
    image = np.full((288, 288, 3), 110, np.uint8)
    image[:, :144] = GREEN
    changed = (add_flecks(image, np.random.default_rng(seed)) != image).any(2)
    assert 0 < changed.mean() < 0.1
    assert not changed[:, 160:].any()


@pytest.mark.parametrize(
    ("label", "share", "shown_as"),
    [
        ("corn-healthy", 1, "corn-other_damage"),
        ("corn-healthy", 0, "corn-healthy"),
        ("corn-common_rust", 1, "corn-common_rust"),
        ("bean-healthy", 1, "bean-healthy"),
    ],
)
def test_a_flecked_leaf_is_shown_as_damaged_if_its_crop_has_that_label(label, share, shown_as, monkeypatch):
    leaf = np.full((288, 288, 3), GREEN, np.uint8)
    monkeypatch.setattr(Sample, "pixels", lambda _: leaf)
    samples = [Sample(None, "field", label), Sample(None, "field", "corn-other_damage")]
    mixture = Mixture(samples, {"field": 2}, {"field": Source(credit="", flecked_share=share)}, seed=0)
    sample, image = mixture.show(samples[0], np.random.default_rng(0))
    assert sample.label == shown_as
    assert (image != leaf).any() == (shown_as != label)


@given(st.integers(0, 10_000), st.integers(64, 300), st.integers(64, 300))
def test_a_graft_keeps_the_symptom_and_most_of_the_host(seed, height, width):
    image, host = (
        np.full((200, 200, 3), (150, 190, 40), np.uint8),
        np.full((height, width, 3), GREEN, np.uint8),
    )
    image[70:130, 70:130] = 0
    grafted = graft(image, host, np.random.default_rng(seed))
    assert 0.005 < (grafted.max(2) < 10).mean() < 0.07
    assert (grafted == host).all(2).mean() > 0.3
    assert (host == GREEN).all()


@pytest.mark.parametrize(
    ("label", "share", "grafted"),
    [("corn-rust", 1, True), ("corn-healthy", 1, True), ("corn-rust", 0, False), ("bean-rust", 1, False)],
)
def test_a_photo_is_grafted_only_onto_a_healthy_one_of_its_crop(label, share, grafted, monkeypatch):
    colours = {
        "field": (200, 0, 0),
        "corn-healthy": GREEN,
        "corn-blight": (0, 0, 200),
        "pea-healthy": (9, 9, 9),
    }
    monkeypatch.setattr(Sample, "pixels", lambda s: np.full((99, 99, 3), colours[s.source], np.uint8))
    samples = [Sample(None, name, label if name == "field" else name) for name in colours]
    sources = {name: Source(credit="", grafted_share=share) for name in colours}
    mixture, random = Mixture(samples, dict.fromkeys(colours, 1), sources, seed=0), np.random.default_rng(0)
    shown = [mixture.show(samples[0], random) for _ in range(20)]
    assert {sample.label for sample, _ in shown} == {label}
    corners = {tuple(image[0, 0].tolist()) for _, image in shown}
    assert corners - {colours["field"]} == ({GREEN} if grafted else set())
