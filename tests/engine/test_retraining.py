"""Retraining the tiny model on made-up photos."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from engine.datasets.samples import NOT_A_PLANT, Sample, read_split
from engine.diagnosis import Status
from engine.errors import InputError
from engine.pipeline import Engine
from engine.retraining import selection
from engine.retraining.comparison import compare
from engine.retraining.heads import CROP, read_heads
from engine.retraining.imprints import examine, photo_key, recall
from engine.retraining.run import Retraining
from engine.verdict.evidence import believe
from engine.weights.card import Figures, Outcome, PhotoSet
from engine.weights.memory import Entry, Imprint, Memory, Use
from engine.weights.model import load_model, save_model
from tests.made_up_photos import COLOURS
from tests.new_photos import BEAN, SMUT, answers, write_photos

BLIGHT, HEALTHY, RUST = "tomato-late_blight", "tomato-healthy", "corn-common_rust"


@pytest.fixture(scope="module")
def first(tiny_run):
    return tiny_run / "run" / "model.safetensors"


def retrained(parent, samples, folder, withdrawn=()):
    """The path of the new model."""
    parent = load_model(parent) if isinstance(parent, Path) else parent
    model = Retraining(parent, lambda *_: None, "cpu").run(samples, withdrawn)
    save_model(model, path := folder / f"after-{parent.version}.safetensors")
    return path


def same_heads(one, other):
    heads = [read_heads(load_model(path)) for path in (one, other)]
    return all(torch.allclose(heads[0][name], heads[1][name], atol=0.02) for name in heads[0])


@pytest.fixture(scope="module")
def beans(tmp_path_factory):
    return write_photos(tmp_path_factory.mktemp("beans") / "set", BEAN, 20)


@pytest.fixture(scope="module")
def with_bean(first, beans, tmp_path_factory):
    return retrained(first, beans, tmp_path_factory.mktemp("with-bean"))


def test_stored_features_give_the_evidence_that_the_photo_gave(first, tiny_run):
    model = Engine.load(first).model
    stored = {imprint.entry.key: imprint for imprint in model.memory.used_as(Use.FIELD)}
    for sample in read_split(tiny_run / "drawn", "val")[:4]:
        real, recalled = examine(model, sample, Use.FIELD)[0], recall(model, stored[photo_key(sample.path)])
        beliefs = [believe(model, case.evidence, model.metadata.calibration) for case in (real, recalled)]
        assert beliefs[0] == pytest.approx(beliefs[1], abs=0.02)
        assert real.evidence.leaves.descriptor @ recalled.evidence.leaves.descriptor > 0.999
        assert (real.evidence.corn is None) == (recalled.evidence.corn is None)


def test_a_new_crop_is_named_and_mapped_but_not_assessed(first, with_bean, tmp_path):
    engine = Engine.load(with_bean)
    results = answers(engine, tmp_path, BEAN)
    assert {result.label for result in results} == {BEAN}
    assert Counter(result.status for result in results)[Status.CROP_ONLY] >= 4
    assert Status.DIAGNOSED not in {result.status for result in results}
    model, bean = engine.model, results[0].plant_map.crops.index("bean")
    case, [imprint] = examine(model, write_photos(tmp_path, BEAN, 1)[0], Use.REPLAY)
    assert model.get_submodule(CROP)(imprint.features["crop"]).argmax() == bean
    # Whether the tiny detector outlines a colour that it never saw is luck, so all of the map is made plant.
    leaves = case.evidence.leaves
    leaves.grid[:, 0] = 0
    assert (leaves.plant_map(believe(model, case.evidence, model.metadata.calibration)) == 1 + bean).all()

    card = engine.model.card
    assert (card.new_labels, card.own_photos, card.comparison.outcome) == ((BEAN,), 16, Outcome.BETTER)
    assert (card.comparison.parent_figures[PhotoSet.OWN].right, card.figures[PhotoSet.OWN].right) == (0, 4)
    assert engine.model.backbone_version == load_model(first).backbone_version


def test_a_second_retraining_adds_a_corn_label_and_keeps_all_the_others(with_bean, tmp_path):
    engine = Engine.load(retrained(with_bean, write_photos(tmp_path / "set", SMUT, 20), tmp_path))
    for label in (*COLOURS, BEAN):
        assert {result.label for result in answers(engine, tmp_path, label, 3)} == {label}
    results = answers(engine, tmp_path, SMUT)
    assert {(result.label, result.corn.diseases[0].label) for result in results} == {(SMUT, SMUT)}
    assert Status.DIAGNOSED in {result.status for result in results}
    assert engine.model.card.figures[PhotoSet.OWN].photos == 8


def test_the_same_photos_count_once(with_bean, beans, tmp_path):
    again = retrained(with_bean, beans, tmp_path)
    assert same_heads(again, with_bean)
    assert load_model(again).metadata.label_counts[BEAN] == 16
    assert load_model(again).card.comparison.outcome == Outcome.NO_BETTER


def test_one_wrong_correction_misleads_nobody_and_leaves_no_trace(first, with_bean, beans, tmp_path):
    wrong = write_photos(tmp_path / "set", BLIGHT, 1, label=HEALTHY)
    misled = retrained(first, wrong, tmp_path)
    engine = Engine.load(misled)
    assert engine.diagnose(wrong[0].photo()).label == BLIGHT
    assert {result.label for result in answers(engine, tmp_path, BLIGHT)} == {BLIGHT}
    assert engine.model.card.comparison.outcome != Outcome.BETTER
    assert same_heads(retrained(misled, beans, tmp_path, {photo_key(wrong[0].path)}), with_bean)


def test_a_handful_of_photos_is_never_diagnosed(first, tmp_path):
    engine = Engine.load(retrained(first, write_photos(tmp_path / "set", SMUT, 10), tmp_path))
    results = answers(engine, tmp_path, SMUT)
    assert SMUT in {result.label for result in results}
    assert not [result for result in results if result.label == SMUT and result.status == Status.DIAGNOSED]


def test_a_label_from_one_visit_is_untested_and_so_no_gain(first, beans, tmp_path, monkeypatch):
    # Among 16 photos, one answer that rounding tips over is a loss, which would be the reason given.
    monkeypatch.setattr("engine.retraining.comparison._faults", lambda *_: [])
    visit = [replace(sample, group="visit 1") for sample in write_photos(tmp_path / "set", SMUT, 16)]
    comparison = load_model(retrained(first, beans + visit, tmp_path)).card.comparison
    assert comparison.outcome == Outcome.NO_BETTER
    assert "corn-smut untested" in comparison.reasons[0]


def test_a_mislabelled_dataset_makes_a_worse_model(first, tmp_path):
    samples = write_photos(tmp_path / "set", BLIGHT, 40, label="tomato-canker")
    comparison = load_model(retrained(first, samples, tmp_path)).card.comparison
    assert comparison.outcome == Outcome.WORSE
    assert any("original field photos" in reason for reason in comparison.reasons)


def test_health_is_assessed_once_both_kinds_of_leaf_are_learnt(with_bean, tmp_path):
    sick = write_photos(tmp_path / "set", BEAN, 19, label="bean-rust")
    only_sick = retrained(with_bean, sick, tmp_path)
    assert "bean" not in load_model(only_sick).metadata.assessed_crops
    sound = write_photos(tmp_path / "set", SMUT, 19, label="bean-healthy")
    metadata = load_model(retrained(only_sick, sound, tmp_path)).metadata
    assert "bean" in metadata.assessed_crops
    assert BEAN not in metadata.labels


def test_a_learnt_crop_stops_counting_as_unknown(first, tmp_path):
    model, reader = load_model(first), Engine.load(first).model
    strangers = write_photos(tmp_path, BEAN, 3, label="bean") + write_photos(
        tmp_path, SMUT, 2, label="orange"
    )
    model.memory.imprints.extend(examine(reader, sample, Use.UNKNOWN)[1][0] for sample in strangers)
    samples = write_photos(tmp_path / "set", BEAN, 20, label="common_beans-unassessed")
    after = load_model(retrained(model, samples, tmp_path))
    assert after.card.figures[PhotoSet.UNKNOWN].photos == 2
    assert after.metadata.calibration.min_familiarity >= model.metadata.calibration.min_familiarity


def test_each_boxed_label_is_learnt_from_its_own_leaves(first, tiny_run):
    sample = next(s for s in read_split(tiny_run / "drawn", "val") if s.label == HEALTHY)
    boxes = np.vstack([np.float32([0.9, 0.9, 1, 1]), sample.boxes, np.float32([0, 0.95, 0.05, 1])])
    mixed = replace(sample, label=BLIGHT, boxes=boxes, box_labels=(BLIGHT, HEALTHY, RUST))
    imprints = examine(Engine.load(first).model, mixed, Use.REPLAY, own=True)[1]
    assert [(entry.label, entry.aside) for entry, _ in imprints] == [(BLIGHT, False), (HEALTHY, True)]


def test_what_cannot_be_learnt_is_explained(first, tiny_run, tmp_path):
    (tmp_path / "broken.png").write_bytes(b"not a photo")
    broken, gone = (Sample(tmp_path / name, "new", BLIGHT) for name in ("broken.png", "gone.png"))
    walls = write_photos(tmp_path, BEAN, 1, label=NOT_A_PLANT)
    for samples, message in (
        ([], "nothing new"),
        (walls + read_split(tiny_run / "drawn", "val"), "nothing new"),
        ([broken], "none of the photos can be read.*broken.png"),
    ):
        with pytest.raises(InputError, match=message):
            retrained(first, samples, tmp_path)

    retraining = Retraining(load_model(first), lambda *_: None, "cpu")
    assert retraining.run([broken, gone, *write_photos(tmp_path, BLIGHT, 1)]).card.own_photos == 1
    assert len(retraining.unreadable) == 2

    model = load_model(first)
    model.memory = None
    save_model(model, tmp_path / "bare.safetensors")
    assert answers(Engine.load(tmp_path / "bare.safetensors"), tmp_path, RUST, 1)[0].label == RUST
    with pytest.raises(InputError, match="cannot be retrained"):
        retrained(tmp_path / "bare.safetensors", walls, tmp_path)


def listed(photos, source="new"):
    return {
        f"{source}{n}": Sample(Path(f"{source}{n}"), source, label, group=f"visit {visit}")
        for n, (label, visit) in enumerate(photos)
    }


@given(
    st.lists(st.tuples(st.sampled_from([BLIGHT, RUST]), st.integers(0, 25)), max_size=60), st.integers(0, 60)
)
def test_a_visit_stays_on_one_side_and_a_learnt_photo_is_never_held_out(photos, earlier):
    before = selection.select(listed(photos[:earlier]), Memory([]), ()).uses
    entries = [Entry(s.path.name, s.source, s.label, (), use, True, None) for s, use in before.items()]
    uses = selection.select(listed(photos), Memory([Imprint(entry, {}) for entry in entries]), ()).uses
    assert len(uses) == len(photos)
    assert len({(sample.group, use) for sample, use in uses.items()}) == len({visit for _, visit in photos})
    held_out = [sample for sample, use in uses.items() if use == Use.FIELD]
    assert not {s.path.name for s in held_out} & {entry.key for entry in entries if entry.use == Use.REPLAY}
    for label, count in Counter(sample.label for sample in held_out).items():
        assert 5 * count <= sum(each == label for each, _ in photos)


def test_a_large_dataset_does_not_crowd_out_the_corrections():
    samples = listed([(RUST, n) for n in range(2000)], "big") | listed([(RUST, "x")] * 9, "corrections")
    sources = Counter(sample.source for sample in selection.select(samples, Memory([]), ()).uses)
    assert sources == {"corrections": 9, "big": selection.MAX_PHOTOS_PER_LABEL - 9}


OWN, ORIGINAL, UNKNOWN = PhotoSet
BEFORE = {OWN: (100, 10, 0, 0, 0), ORIGINAL: (400, 320, 200, 10, 1), UNKNOWN: (70, 0, 2, 2, 0)}


@pytest.mark.parametrize(
    ("changes", "outcome"),
    [
        ({}, Outcome.NO_BETTER),
        ({OWN: (100, 90, 80, 3, 0), ORIGINAL: (400, 318, 195, 11, 1)}, Outcome.BETTER),
        ({OWN: (100, 90, 80, 9, 0)}, Outcome.WORSE),
        ({OWN: (100, 5, 0, 0, 0)}, Outcome.WORSE),
        ({OWN: (100, 90, 0, 0, 0), ORIGINAL: (400, 310, 200, 10, 1)}, Outcome.WORSE),
        ({OWN: (100, 90, 0, 0, 0), ORIGINAL: (400, 320, 150, 5, 1)}, Outcome.WORSE),
        ({OWN: (100, 90, 0, 0, 0), ORIGINAL: (400, 320, 204, 14, 1)}, Outcome.WORSE),
        ({OWN: (100, 90, 0, 0, 0), UNKNOWN: (70, 0, 3, 3, 0)}, Outcome.WORSE),
        ({OWN: (100, 90, 0, 0, 0), UNKNOWN: (70, 0, 2, 2, 5)}, Outcome.WORSE),
    ],
)
def test_a_gain_does_not_excuse_a_loss_elsewhere(changes, outcome):
    def figures(counts):
        return {
            name: Figures(**dict(zip(Figures.model_fields, counts[name], strict=True))) for name in counts
        }

    comparison = compare("parent", figures(BEFORE), figures(BEFORE | changes))
    assert (comparison.outcome, bool(comparison.reasons)) == (outcome, outcome != Outcome.BETTER)
