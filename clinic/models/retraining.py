"""Retraining the home's active model, keeping the result, and activating it if it is better."""

from collections.abc import Sequence
from dataclasses import dataclass

from clinic.models.catalogue import Catalogue
from clinic.models.store import ModelStore
from engine.datasets.samples import Sample
from engine.files import write_whole
from engine.retraining.imprints import photo_key
from engine.retraining.run import Report, Retraining
from engine.weights.card import Comparison, Outcome
from engine.weights.model import load_model, save_model


@dataclass(frozen=True)
class Result:
    version: str
    comparison: Comparison
    activated: bool
    unreadable: list[str]

    @property
    def summary(self) -> str:
        verdict = f"Model {self.version} is {self.comparison.outcome} than the one it was made from"
        left_out = f" Unreadable photos left out: {len(self.unreadable)}." if self.unreadable else ""
        return f"{verdict}, and {'is now active' if self.activated else 'was not activated'}.{left_out}"


def retrain_active(
    catalogue: Catalogue,
    datasets: Sequence[Sample],
    corrections: Sequence[Sample],
    report: Report,
    *,
    afresh: bool = False,
    activate: bool = True,
    device: str = "auto",
) -> Result:
    """`afresh` unlearns what earlier retrainings learnt from photos that are no longer here."""
    store = catalogue.store
    parent_name = store.state().active
    parent = load_model(store.path(parent_name), f"model {parent_name}")
    retraining = Retraining(parent, report, device)
    withdrawn = _corrected_here(store, corrections)
    if afresh and parent.memory:
        withdrawn |= {imprint.entry.key for imprint in parent.memory.imprints}
    model = retraining.run([*datasets, *corrections], withdrawn)

    report("Saving", 0, 1)
    with store.scratch_file() as file:
        version = save_model(model, file)
        store.keep(file, version)
    comparison = model.card.comparison
    assert comparison
    wanted = activate and comparison.outcome == Outcome.BETTER
    # If an admin has chosen another model meanwhile, this one was not compared with it.
    activated = wanted and catalogue.activate(version, instead_of=parent_name)
    return Result(version, comparison, activated, retraining.unreadable)


def _corrected_here(store: ModelStore, corrections: Sequence[Sample]) -> set[str]:
    """The keys of all that was ever a correction here: one that is deleted or disputed must be unlearnt."""
    file = store.folder / "corrections.txt"
    keys = set(file.read_text("ascii").split()) if file.exists() else set()
    keys |= {photo_key(sample.path) for sample in corrections}
    with store.writing():
        write_whole(file, "\n".join(sorted(keys)).encode())
    return keys
