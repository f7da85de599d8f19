"""A recipe: everything that decides what training makes, as one TOML file."""

import tomllib
from pathlib import Path

from pydantic import Field, PositiveInt, ValidationError

from engine.corn.config import CornConfig
from engine.errors import InputError
from engine.pmjdm.config import DetectorConfig, InputSide
from engine.settings import Settings

RECIPES = Path(__file__).parent / "recipes"


class Source(Settings):
    """One folder of the data, with `train` and optionally `val` and `test` inside."""

    credit: str
    field: bool = True  # photos as officers take them; thresholds are fitted on these
    black_backgrounds: bool = False
    flecked_share: float = 0  # of its healthy photos: given painted flecks, and shown as other damage
    grafted_share: float = 0  # of its unboxed photos: shrunk, and set into a healthy photo of their crop


class Training(Settings):
    photos_per_epoch: dict[str, PositiveInt]  # by source
    batch_size: int = Field(default=8, ge=2)
    learning_rate: float = 1.5e-3
    weight_decay: float = 0.05
    average_decay: float = 0.995
    colour_cast: float = 0.06  # how far the white balance strays, as the log of a channel's gain
    absent_label_margin: float = 2.0  # see Mixture.label_priors


class DetectorTraining(Training):
    epoch_sides: list[InputSide]  # one epoch for each, at that input size
    pretrained: bool = True
    tuned_layers: int = 9  # ConvNeXt blocks from the top; 19 is all of ConvNeXt-T with its stem
    tune_depthwise: bool = True  # on a CPU their gradients cost a fifth of a step
    backbone_rate: float = 1.2e-4
    layer_decay: float = 0.92
    classifier_rate: float = 6e-4
    drop_path: float = 0.1
    focal_gamma: float = 2.0
    zooms: tuple[float, float] = (0.75, 1.3)
    pair_share: float = 0  # of the boxed photos: joined with one other into a mosaic
    quartet_share: float = 0  # joined with three others
    start_share: float = Field(default=0, ge=0, le=1)  # of the starting weights, averaged into the result
    validate_every: PositiveInt = 1


class CornTraining(Training):
    max_epochs: PositiveInt
    pretrained: bool = True  # the classifier; the gate has no pretraining
    plateau_patience: int = 1
    stop_patience: PositiveInt = 4
    stop_accuracy: float = 0.999


class Recipe(Settings):
    seed: int = 0
    sources: dict[str, Source]
    unknown_source: str | None = None  # never trained on; its `val` sets the thresholds for the unfamiliar
    references_per_label: PositiveInt = 40  # from each source: photos whose features define the familiar
    detector: DetectorConfig = DetectorConfig()
    detector_training: DetectorTraining
    corn: CornConfig = CornConfig()
    classifier_training: CornTraining
    gate_training: CornTraining


def read_recipe(name_or_path: str) -> Recipe:
    """A TOML file, or the name of one that ships."""
    shipped = {path.stem: path for path in RECIPES.glob("*.toml")}
    path = shipped.get(name_or_path, Path(name_or_path))
    try:
        recipe = Recipe.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except OSError:
        raise InputError(f"{path} is not a recipe file or one of: {', '.join(sorted(shipped))}") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    for training in (recipe.detector_training, recipe.classifier_training, recipe.gate_training):
        if missing := set(training.photos_per_epoch) - set(recipe.sources):
            raise InputError(f"{path}: photos_per_epoch names {min(missing)}, which is not under [sources]")
    return recipe
