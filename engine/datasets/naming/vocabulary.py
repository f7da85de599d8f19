"""The words that names are made of."""

import re
import unicodedata


def _each(text: str) -> frozenset[str]:
    return frozenset(text.split())


CROPS = _each(
    """almond apple apricot avocado banana barley bean beet black_pepper blueberry cabbage carrot cashew
    cassava cauliflower cherry chickpea chili cocoa coconut coffee corn cotton cowpea cucumber eggplant
    garlic ginger grape groundnut guava lemon lentil lettuce mango melon millet oat oil_palm okra olive onion
    orange papaya pea peach pear pepper pigeon_pea pineapple plantain plum pomegranate potato pumpkin
    raspberry rice sesame sorghum soybean spinach squash strawberry sugar_beet sugarcane sunflower
    sweet_potato taro tea tobacco tomato watermelon wheat yam"""
)
# Beside those that `normalise_crop` knows.
CROP_SPELLINGS = {
    "aubergine": "eggplant",
    "brinjal": "eggplant",
    "cherry_including_sour": "cherry",
    "chili_pepper": "chili",
    "chilli": "chili",
    "chilli_pepper": "chili",
    "paddy": "rice",
    "peanut": "groundnut",
    "pepper_bell": "pepper",
    "soya_bean": "soybean",
    "sugar_cane": "sugarcane",
}

# A name that the clinic does not know becomes a new label only if it has one of these.
SYMPTOMS = _each(
    """anthracnose aphid armyworm beetle blast blight blotch borer burn canker caterpillar chlorosis curl
    deficiency dieback grasshopper greening gummosis hispa hopper mildew miner mite mold mosaic mottle
    necrosis rot rust scab scald scorch sigatoka smut spot streak stripe thrip tungro virus weevil whitefly
    wilt worm"""
)
# These can turn a name's meaning round, or join two.
HEDGES = _each("and diseased free healthy no non normal not or other possible unhealthy unknown without")
# These say nothing about a leaf's health.
FILLERS = _each("class data dataset disease folder image img leaf of on photo picture plant set the")
# These are found in the titles of whole sets.
TITLE_WORDS = _each("classification coco detection export folder main master or raw voc yolo")

_SPELLINGS = {"grey": "gray", "mould": "mold", "leaves": "leaf", "soyabean": "soybean"}
_SINGULARS = CROPS | SYMPTOMS | FILLERS


def words_of(name: str) -> list[str]:
    """`Grey_LeafSpots (2)` gives gray, leaf, spots."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    words = re.findall(r"[^\W_]+", spaced.casefold())
    return [_SPELLINGS.get(word, word) for word in words if not word.isdigit()]


def singular(word: str) -> str:
    return word[:-1] if word.endswith("s") and word[:-1] in _SINGULARS else word


def gist(words: list[str]) -> tuple[str, ...]:
    """The words that carry meaning, each once."""
    return tuple(dict.fromkeys(word for word in map(singular, words) if word not in FILLERS))
