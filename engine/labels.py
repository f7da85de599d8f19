"""Labels read `crop-condition`, such as `tomato-late_blight`."""

HEALTHY = "healthy"
# Means "not healthy" and no more, so it is never a diagnosis.
OTHER_DAMAGE = "other_damage"
# Photos that show a crop, and of whose health nothing is known.
UNASSESSED = "unassessed"
CORN = "corn"

_CROP_SYNONYMS = {
    "maize": CORN,
    "maize_(corn)": CORN,
    "bell_pepper": "pepper",
    "sweet_pepper": "pepper",
    "capsicum": "pepper",
    "grapes": "grape",
    "grapevine": "grape",
    "apples": "apple",
    "beans": "bean",
    "peppers": "pepper",
    "potatoes": "potato",
    "irish_potato": "potato",
    "tomatoes": "tomato",
    "soya": "soybean",
    "soy": "soybean",
}


def crop_of(label: str) -> str:
    return label.partition("-")[0]


def condition_of(label: str) -> str:
    return label.partition("-")[2]


def is_healthy(label: str) -> bool:
    return condition_of(label) == HEALTHY


def is_named(label: str) -> bool:
    """Whether the label says what the leaf has, or that it has nothing."""
    return condition_of(label) not in (OTHER_DAMAGE, UNASSESSED)


def crop_name(crop: str) -> str:
    return "Maize (corn)" if crop == CORN else crop.replace("_", " ").capitalize()


def display_name(label: str) -> str:
    """`tomato-late_blight` as `Tomato: late blight`."""
    return f"{crop_name(crop_of(label))}: {condition_of(label)}".replace("_", " ")


def normalise_crop(typed: str | None) -> str | None:
    """A crop as someone typed it, in the spelling that labels use. Blank means not given."""
    name = "_".join((typed or "").casefold().split())
    return _CROP_SYNONYMS.get(name, name) or None
