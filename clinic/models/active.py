"""An engine that follows the home's active model and review threshold, whichever process changes them."""

import logging
import threading
from typing import TYPE_CHECKING

from clinic.models.store import SHIPPED_NAME, ModelStore, State
from engine.diagnosis import DEFAULT_MIN_SCORE, Diagnosis
from engine.errors import InputError
from engine.photos import Photo

if TYPE_CHECKING:
    from engine.pipeline import Engine

logger = logging.getLogger("leafclinic")


class ActiveEngine:
    def __init__(self, store: ModelStore, device: str = "auto") -> None:
        self._store, self._device = store, device
        self._switching = threading.Lock()
        self._complaint = ""
        self._state = store.state()
        try:
            self._load(self._state.active)
        except InputError as error:
            if self._state.active == SHIPPED_NAME:
                raise
            raise InputError(f"{error}; to go back, run: leafclinic models activate {SHIPPED_NAME}") from None
        self._set_threshold(self._state.threshold)

    @property
    def version(self) -> str:
        return self.current().version

    @property
    def labels(self) -> list[str]:
        return self.current().labels

    @property
    def assessed_crops(self) -> list[str]:
        return self.current().assessed_crops

    def diagnose(
        self, photo: Photo, crop: str | None = None, min_score: float = DEFAULT_MIN_SCORE
    ) -> Diagnosis:
        return self.current().diagnose(photo, crop, min_score)

    def current(self) -> "Engine":
        """After a change, callers wait for the new model: none gets an answer from one that was withdrawn."""
        with self._switching:
            try:
                self._follow(self._store.state())
            except InputError as error:
                if str(error) != self._complaint:
                    logger.error("Still using model %s, because %s", self._engine.version, error)
                self._complaint = str(error)
            return self._engine

    def _follow(self, state: State) -> None:
        if state != self._state:
            self._state = state  # first, so that a file that fails is not loaded again for every photo
            try:
                if state.active != self._name:
                    self._load(state.active)
            finally:
                self._set_threshold(state.threshold)

    def _load(self, name: str) -> None:
        from engine.pipeline import Engine  # here, so that the pages can be imported without torch

        self._engine = Engine.load(self._store.path(name), self._device)
        self._name, self._as_calibrated = name, self._engine.model.metadata

    def _set_threshold(self, threshold: float | None) -> None:
        metadata = self._as_calibrated
        if threshold is not None:
            calibration = metadata.calibration.with_confidence(threshold)
            metadata = metadata.model_copy(update={"calibration": calibration})
        self._engine.model.metadata = metadata
