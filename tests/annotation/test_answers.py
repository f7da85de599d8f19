"""Reading annotations, whatever is in them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from annotation.tasks.answers import Rectangle, read_answers
from annotation.tasks.form import name_in_form
from annotation.tasks.task import Task
from tests.annotation.studio import box, part, problem, verdict
from tests.clinic.scripted import EARLY, HEALTHY, LATE, RUST

LABELS = [EARLY, HEALTHY, LATE, RUST]


def read(*results, predicted=(), authors="abc", labels=LABELS):
    annotations = [
        {"result": result, "was_cancelled": False, "created_username": f" {author}@example.org, 1"}
        | dict.fromkeys(["created_at", "updated_at"], f"2026-03-01T10:0{minute}:00Z")
        for minute, (result, author) in enumerate(zip(results, authors, strict=False))
    ]
    task = Task(id=1, updated_at=0, annotations=annotations, predictions=[{"result": list(predicted)}])
    return read_answers([task], labels, (400, 300))


@pytest.mark.parametrize(
    ("result", "found"),
    [
        ([verdict(LATE), problem("typed, then another verdict chosen")], ("label", LATE, None)),
        ([part("verdict", "choices", {"choices": [LATE]})], ("label", LATE, None)),
        (
            [verdict("Another problem"), problem(" Hail\ndamage "), box(LATE)],
            ("other_problem", None, "Hail damage"),
        ),
        ([verdict("Another problem"), problem("x" * 500)], ("other_problem", None, "x" * 200)),
        ([verdict("Another problem")], ("other_problem", None, "A problem that the reviewer did not name")),
        ([verdict("Cassava mosaic")], ("other_problem", None, "Cassava mosaic")),
        ([verdict("Not a plant"), box(LATE)], ("not_a_plant", None, None)),
        ([verdict("Unusable photo")], ("unusable", None, None)),
    ],
)
def test_each_verdict(result, found):
    [review] = read(result).reviews
    assert (review.outcome, review.label, review.problem, review.boxes) == (*found, [])


@pytest.mark.parametrize(
    ("result", "remark"),
    [
        ([], "gave no verdict"),
        (None, "gave no verdict"),
        ([box(HEALTHY)], "gave no verdict"),
        ([verdict(LATE), verdict(EARLY)], "gave more than one verdict"),
        ([verdict(HEALTHY), box(LATE)], "chose healthy, but boxed a sick leaf"),
    ],
)
def test_without_one_clear_verdict_there_is_no_review(result, remark):
    assert read(result) == ([], [f"a@example.org {remark}"])


@pytest.mark.parametrize(
    ("said", "submitted", "choice", "kept"),
    [
        ([LATE, HEALTHY], [LATE, HEALTHY], LATE, [LATE, HEALTHY]),
        ([LATE, EARLY], [LATE, EARLY], EARLY, [LATE, EARLY]),
        ([LATE, LATE, HEALTHY], [LATE, LATE, HEALTHY], RUST, [RUST, RUST]),
        ([LATE, LATE], [LATE, HEALTHY], EARLY, [EARLY, HEALTHY]),
        ([HEALTHY, LATE], [HEALTHY, LATE], HEALTHY, [HEALTHY, HEALTHY]),
        (["Leaf"], ["Leaf", HEALTHY], LATE, [LATE, HEALTHY]),
    ],
)
def test_boxes_that_the_annotator_left_follow_an_overruling_verdict(said, submitted, choice, kept):
    def boxes(names):
        return [box(name, id=f"model{number}") for number, name in enumerate(names)]

    [review] = read([verdict(choice), *boxes(submitted)], predicted=boxes(said)).reviews
    assert [each.label for each in review.boxes] == kept


def test_unknown_labels_and_impossible_boxes_are_left_out():
    impossible = [
        box(LATE, x=120),
        box(LATE, width=0),
        box(LATE, x="NaN"),
        box(LATE, height=1e308, rotation=9),
    ]
    [review], remarks = read([verdict(LATE), box("Weed"), *impossible, box(LATE, -10, 90, 20, 20)])
    assert [each.xyxy for each in review.boxes] == [(0, 270, 40, 300)]
    assert remarks == ["a@example.org used a box label that is not ours: Weed"]


@pytest.mark.parametrize(
    ("stored", "label"),
    [
        ("Tomato: late blight", LATE),
        ("Maize (corn): common rust", RUST),
        ("Sweet potato: healthy", "sweet_potato-healthy"),
        ("tomato-late blight", "tomato-late blight"),
        ("Tomato-late_blight", "Tomato-late_blight"),
    ],
)
def test_the_names_that_label_studio_has_stored_keep_their_meaning(stored, label):
    """If a change of wording fails this, the form must keep the old words: annotations hold them."""
    labels = [*LABELS, "sweet_potato-healthy", "tomato-late blight", "Tomato-late_blight"]
    [review] = read([part("verdict", "choices", {"choices": [stored]})], labels=labels).reviews
    assert (name_in_form(label), review.label) == (stored, label)


def test_an_annotator_has_one_voice():
    reviews, _ = read([verdict(LATE)], [verdict(RUST)], [verdict(EARLY)], authors="aba")
    assert [(each.author, each.label) for each in reviews] == [
        ("a@example.org", EARLY),
        ("b@example.org", RUST),
    ]


@given(
    st.integers(0, 100), st.integers(0, 100), st.integers(10, 30), st.integers(10, 30), st.integers(-360, 360)
)
def test_a_turned_box_is_enclosed_as_pillow_turns_it(x, y, width, height, rotation):
    # On a margin, so that nothing is cut off before it is turned.
    canvas, left, top = Image.new("1", (1000, 900)), 300 + 4 * x, 300 + 3 * y
    ImageDraw.Draw(canvas).rectangle((left, top, left + 4 * width - 1, top + 3 * height - 1), fill=1)
    turned = canvas.rotate(-rotation, center=(left, top)).getbbox()
    expected = [min(max(edge - 300, 0), side) for edge, side in zip(turned, [400, 300] * 2, strict=True)]
    found = Rectangle(x=x, y=y, width=width, height=height, rotation=rotation).enclosing_box(400, 300)
    if found:
        assert found == pytest.approx(expected, abs=2)
    else:
        assert min(expected[2] - expected[0], expected[3] - expected[1]) <= 2


ANYTHING = st.recursive(
    st.none() | st.floats() | st.text(max_size=5), lambda inner: st.lists(inner, max_size=2)
)
FIELDS = st.sampled_from(["x", "y", "width", "height", "rotation", "rectanglelabels", "choices", "text"])
PARTS = st.builds(
    lambda name, value: box(LATE) | {"from_name": name, "value": box(LATE)["value"] | value},
    st.sampled_from(["boxes", "problem", "other"]),
    st.dictionaries(FIELDS, ANYTHING, max_size=2),
)


@given(st.lists(PARTS | ANYTHING, max_size=4))
def test_nothing_in_a_result_spoils_its_verdict_or_leaves_the_photo(parts):
    [review] = read([verdict(LATE), *parts]).reviews
    assert review.label == LATE
    for left, top, right, bottom in (each.xyxy for each in review.boxes):
        assert 0 <= left < right <= 400
        assert 0 <= top < bottom <= 300
