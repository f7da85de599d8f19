"""What people say about a photo or a visit. It is kept beside the predictions, never over them."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Self

from pydantic import BaseModel, Field, model_validator

from engine.diagnosis import Box

MAX_PROBLEM_LENGTH = 200


class Outcome(StrEnum):
    LABEL = "label"
    OTHER_PROBLEM = "other_problem"
    NOT_A_PLANT = "not_a_plant"
    UNUSABLE = "unusable"


class Remark(BaseModel):
    author: str
    created_at: datetime = Field(default_factory=lambda: datetime.now(UTC))


class Finding(Remark):
    outcome: Outcome | None = None
    label: str | None = None
    problem: str | None = Field(
        default=None, max_length=MAX_PROBLEM_LENGTH, description="A problem that has no label"
    )

    @model_validator(mode="after")
    def _keep_what_the_outcome_needs(self) -> Self:
        self.label = self.label if self.outcome is Outcome.LABEL else None
        self.problem = (
            " ".join((self.problem or "").split()) if self.outcome is Outcome.OTHER_PROBLEM else None
        )
        if self.outcome is Outcome.LABEL and not self.label:
            raise ValueError("choose the diagnosis")
        if self.problem == "":
            raise ValueError("name the other problem")
        return self


class Review(Finding):
    """An annotator's finding on one photo."""

    outcome: Outcome
    boxes: list[Box] = []


class Decision(Finding):
    """An agronomist's word on a whole visit. Without an outcome it is only a reply."""

    message: str | None = Field(default=None, max_length=4000)


class ReviewRequest(Remark):
    """An officer's "this looks wrong"."""

    message: str | None = Field(default=None, max_length=4000)
