import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.datasets.samples import Sample
from engine.pixels import cut_out
from engine.training.augmentation import add_flecks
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
