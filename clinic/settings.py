"""Every setting, with its default and its help. docs/settings.md is checked against this."""

import tomllib
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo

import platformdirs
import tzlocal
from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsConfigDict

from clinic.errors import invalid_as_input_error
from engine.errors import InputError

SETTINGS_FILE = "settings.toml"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LEAFCLINIC_", env_ignore_empty=True, frozen=True)

    home: Path = Field(
        default=platformdirs.user_data_path("leafclinic"), description="The folder that holds all state"
    )
    service_name: str = Field(default="Leafclinic", description="Shown on every page and farmer's sheet")
    time_zone: ZoneInfo = Field(
        default_factory=tzlocal.get_localzone, description="Decides on which day a visit was seen"
    )
    districts: Annotated[tuple[str, ...], NoDecode] = Field(
        default=(), description="The only districts that may be entered; any if empty"
    )
    season_start: str = Field(default="01-01", description="Month and day on which a season starts")
    session_hours: float = Field(default=168, gt=0, description="How long a sign-in lasts")
    workers: int = Field(default=2, ge=1, description="Photos decoded and diagnosed at the same time")
    queue_limit: int = Field(
        default=32, ge=1, description="Requests that may wait before the next is refused"
    )
    record_memory_mb: int = Field(default=1000, ge=100, description="The most memory that DuckDB may use")
    private_dataset_urls: bool = Field(
        default=False, description="Whether a dataset may be fetched from a private or loopback address"
    )
    review_daily_cap: int = Field(
        default=100, ge=0, description="Photos sent to annotators in a day; urgent ones go beyond it"
    )
    audit_share: float = Field(
        default=0.05, ge=0, le=1, description="The share of confident photos drawn for the blind audit"
    )
    audit_daily_places: int = Field(
        default=10, ge=0, description="Places kept for the audit in the daily cap; at most half of it"
    )
    sync_seconds: float = Field(default=20, gt=0, description="The pause between syncs with Label Studio")
    label_studio_url: str | None = Field(
        default=None, description="Connects this Label Studio, whatever `leafclinic label-studio` set up"
    )
    label_studio_token: SecretStr | None = Field(
        default=None, description="A personal or legacy token for that Label Studio"
    )
    label_studio_public_url: str | None = Field(
        default=None, description="Its address for annotators, if they open another one"
    )

    @field_validator("home")
    @classmethod
    def _make_absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()

    @field_validator("districts", mode="before")
    @classmethod
    def _split_at_commas(cls, value: Any) -> Any:
        return (
            [name.strip() for name in value.split(",") if name.strip()] if isinstance(value, str) else value
        )

    @field_validator("season_start")
    @classmethod
    def _check_month_and_day(cls, value: str) -> str:
        try:
            return date.fromisoformat(f"2001-{value}").strftime("%m-%d")
        except ValueError:
            raise ValueError("write the month and the day as MM-DD, such as 03-15") from None

    def today(self) -> date:
        return datetime.now(self.time_zone).date()

    def localise(self, moment: datetime) -> datetime:
        """A camera that names no time zone is taken to be in the service's."""
        return moment.astimezone(self.time_zone) if moment.tzinfo else moment.replace(tzinfo=self.time_zone)


def load_settings() -> Settings:
    """The environment wins over the settings file in the home folder, and that over the defaults."""
    with invalid_as_input_error("a setting is wrong: "):
        home = Settings().home
        values: dict[str, Any] = (
            _read_file(home / SETTINGS_FILE) | EnvSettingsSource(Settings)() | {"home": home}
        )
        return Settings(**values)


def _read_file(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.is_file() else {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, OSError) as error:
        raise InputError(f"{path} cannot be read: {error}") from None
