"""A task as Label Studio returns it. It checks little, so nothing in `data` or `result` can be relied on."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel


class Prediction(BaseModel):
    result: Any = None


class Annotation(BaseModel):
    result: Any = None
    was_cancelled: bool
    created_username: str = ""
    created_at: datetime
    updated_at: datetime


class Task(BaseModel):
    id: int
    updated_at: datetime
    data: dict[str, Any] = {}
    predictions: list[Prediction] = []
    annotations: list[Annotation] = []

    @property
    def key(self) -> str:
        return str(self.data.get("key"))
