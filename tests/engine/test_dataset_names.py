"""From a set's own names to labels."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.advice import AdviceLibrary
from engine.datasets.contents import Contents
from engine.datasets.entries import Entry
from engine.datasets.naming import published
from engine.datasets.naming.labelling import UnclearNamesError, label_names
from engine.errors import InputError

KNOWN = [advice.label for advice in AdviceLibrary().all()]

PLANTVILLAGE = {
    "Apple___Apple_scab": "apple-scab",
    "Apple___Black_rot": "apple-black_rot",
    "Apple___Cedar_apple_rust": "apple-rust",
    "Cherry_(including_sour)___Powdery_mildew": "cherry-powdery_mildew",
    "Cherry_(including_sour)___healthy": "cherry-healthy",
    "Corn_(maize)___Cercospora_leaf_spot Gray_leaf_spot": "corn-gray_leaf_spot",
    "Corn_(maize)___Common_rust_": "corn-common_rust",
    "Corn_(maize)___Northern_Leaf_Blight": "corn-leaf_blight",
    "Grape___Esca_(Black_Measles)": "grape-esca",
    "Grape___Leaf_blight_(Isariopsis_Leaf_Spot)": "grape-isariopsis_leaf_spot",
    "Orange___Haunglongbing_(Citrus_greening)": "orange-citrus_greening",
    "Peach___Bacterial_spot": "peach-bacterial_spot",
    "Pepper,_bell___Bacterial_spot": "pepper-bacterial_spot",
    "Pepper__bell___healthy": "pepper-healthy",
    "Squash___Powdery_mildew": "squash-powdery_mildew",
    "Strawberry___Leaf_scorch": "strawberry-leaf_scorch",
    "Tomato___Leaf_Mold": "tomato-leaf_mold",
    "Tomato___Spider_mites Two-spotted_spider_mite": "tomato-spider_mites",
    "Tomato___Target_Spot": "tomato-target_spot",
    "Tomato___Tomato_Yellow_Leaf_Curl_Virus": "tomato-yellow_leaf_curl_virus",
    "Tomato__Tomato_YellowLeaf__Curl_Virus": "tomato-yellow_leaf_curl_virus",
    "Tomato___Tomato_mosaic_virus": "tomato-mosaic_virus",
    "Background_without_leaves": "not-a-plant",
}


def labels_of(names, crop=None, answers=None, title="set"):
    contents = Contents("", [Entry("", name=name) for name in names], [], [title])
    return label_names(contents, KNOWN, crop, answers or {})


def test_the_clinics_labels_mean_themselves():
    assert labels_of(KNOWN) == {label: label for label in KNOWN}


@pytest.mark.parametrize("separator", [" ", "_", "-"])
def test_plantdocs_names_give_its_29_labels(separator):
    names = [*published.PLANTDOC_DISEASES, *published.PLANTDOC_HEALTHY, "Soybean leaf"]
    labels = labels_of([name.replace(" ", separator) for name in names])
    lacking = {"corn-healthy", "corn-fall_armyworm", "corn-streak_virus", "corn-other_damage"}
    assert set(labels.values()) == set(KNOWN) - lacking
    assert labels[f"Bell_pepper{separator}leaf"] == "pepper-healthy"


def test_plantvillages_names():
    assert labels_of(PLANTVILLAGE) == PLANTVILLAGE


def test_the_corn_set_is_known_by_its_four_names():
    expected = ["corn-leaf_blight", "corn-common_rust", "corn-gray_leaf_spot", "corn-healthy"]
    assert list(labels_of(["Blight", "Common_Rust", "Gray_Leaf_Spot", "Healthy"]).values()) == expected
    with pytest.raises(UnclearNamesError, match="'Blight' names no crop; 'Healthy' names no crop"):
        labels_of(["Blight", "Healthy"])


@pytest.mark.parametrize(
    ("name", "crop", "label"),
    [
        ("bean", None, "bean-unassessed"),
        ("field trip 3", "Beans", "bean-unassessed"),
        ("angular_leaf_spot", "bean", "bean-angular_leaf_spot"),
        ("Bean rust leaves", None, "bean-rust"),
        ("Maize/fall army worm", None, "corn-fall_armyworm"),
        ("2_Grey leaf spots", "maize", "corn-gray_leaf_spot"),
        ("color/Tomato/LateBlight/batch 2", None, "tomato-late_blight"),
        ("tomato lateblight", None, "tomato-late_blight"),
        ("Sweet potato healthy", None, "sweet_potato-healthy"),
        ("Teff___rust", None, "teff-rust"),
        ("Potato healthy", "tomato", "potato-healthy"),
    ],
)
def test_plain_names(name, crop, label):
    assert labels_of([name], crop) == {name: label}


@pytest.mark.parametrize(
    ("name", "crop", "doubt"),
    [
        ("Blight", "tomato", "may be tomato-early_blight, tomato-late_blight"),
        ("tomato late bligth", None, "may be tomato-late_blight"),
        ("Corn southern leaf blight", None, "may be corn-leaf_blight"),
        ("Corn rust severe", None, "may be corn-common_rust"),
        ("Tomato late blight/healthy", None, "tomato-healthy, tomato-late_blight"),
        ("Tomato leaf", None, "does not say whether the tomato is healthy"),
        ("early-blight", None, "names no crop"),
        ("cherry tomato healthy", None, "names several crops"),
        ("cucumber mosaic virus", "pepper", "names cucumber, in a set of pepper"),
        ("no rust", "bean", "does not plainly name one disease"),
        ("normal", "bean", "does not plainly name one disease"),
        ("unhealthy", "bean", "does not plainly name one disease"),
        ("cassava/cbsd", None, "does not plainly name one disease"),
    ],
)
def test_an_unclear_name_is_never_guessed(name, crop, doubt):
    with pytest.raises(UnclearNamesError) as raised:
        labels_of([name, "grape-healthy"], crop)
    assert doubt in raised.value.doubts[name]


def test_a_bare_crop_beside_its_diseases_might_mean_healthy():
    with pytest.raises(UnclearNamesError, match="'bean' does not say whether"):
        labels_of(["bean", "bean rust"])


def test_only_a_plain_title_names_the_crop():
    assert labels_of(["healthy"], title="Tomato Leaf Disease.v2i.yolov8") == {"healthy": "tomato-healthy"}
    with pytest.raises(UnclearNamesError):
        labels_of(["healthy"], title="not for tomato growers")


def test_answers_win():
    names = ["Blight", "CBSD", "grayscale/Apple___healthy", "class 0", "Tomato leaf"]
    answers = {"blight": "Tomato: Late blight", "CBSD": "cassava-brown streak", "grayscale": "Skip"}
    answers |= {"class 0": "teff-unassessed", "tomato_leaf": "tomato healthy"}
    expected = ["tomato-late_blight", "cassava-brown_streak", "skip", "teff-unassessed", "tomato-healthy"]
    assert labels_of(names, answers=answers) == dict(zip(names, expected, strict=True))
    with pytest.raises(InputError, match="has no name 'Bligt'"):
        labels_of(names, answers={"Bligt": "skip"})
    with pytest.raises(InputError, match="'late-blight' is not a label"):
        labels_of(names, answers={"Blight": "late-blight"})


WORDS = st.sampled_from(
    ["tomato", "bean", "rust", "leaf", "spot", "healthy", "/", "___", "-", " ", "İ", "<b>"]
)


@given(st.lists(WORDS | st.text(max_size=40), max_size=6).map("".join), st.sampled_from([None, "bean"]))
def test_any_name_gives_a_sound_label_or_a_message(name, crop):
    for answers in ({}, {name: name}):
        try:
            label = labels_of([name], crop, answers)[name]
        except InputError:
            continue
        assert re.fullmatch(r"\w{1,30}-\w{1,60}", label)
