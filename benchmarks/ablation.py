"""PMJDM without each of its seven parts, on plantdoc `val`. Resumes from runs/ablation."""

from pathlib import Path

import torch
from rich.progress import Progress

from benchmarks.data import DATA
from engine.datasets.samples import read_split
from engine.pmjdm.config import Parts
from engine.pmjdm.model import PMJDM
from engine.training.detector_stage import score_detector
from engine.training.recipe import read_recipe
from engine.training.run import TrainingRun

RECIPE = read_recipe(str(Path(__file__).parent / "recipes" / "ablation.toml"))
AFTER_TRAINING = {"texture_suppression", "crf", "soft_nms"}  # these share the whole model's run


def trained(without: str | None, seed: int) -> PMJDM:
    detector = RECIPE.detector.model_copy(update={"parts": Parts(**{without: False} if without else {})})
    folder = Path("runs/ablation") / f"{without if without not in AFTER_TRAINING else None}-{seed}"
    folder.mkdir(parents=True, exist_ok=True)
    recipe = RECIPE.model_copy(update={"detector": detector, "seed": seed})
    with Progress(transient=True) as progress:
        return TrainingRun(recipe, DATA, folder, "auto", progress).train_detector()


def main() -> None:
    torch.set_flush_denormal(True)
    samples = read_split(DATA / "plantdoc", "val")
    # The second seed shows how large a difference is noise.
    for without, seed in [(None, 0), *((part, 0) for part in Parts.model_fields), (None, 1)]:
        figures = score_detector(trained(without, seed), samples)
        shown = ", ".join(f"{name} {100 * figures[name]:.1f}" for name in ("mAP50", "mAP50-95", "accuracy"))
        print(f"Without {without or 'nothing'}, seed {seed}: {shown}", flush=True)


if __name__ == "__main__":
    main()
