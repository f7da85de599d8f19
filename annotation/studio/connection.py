"""Which Label Studio this installation uses. Its token stays out of the record, in a private file."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, AnyHttpUrl, BaseModel, Field, StringConstraints, TypeAdapter

from clinic.errors import invalid_as_input_error
from clinic.settings import Settings
from engine.errors import InputError
from engine.files import write_whole

_FOLDER, _FILE = "label-studio", "connection.json"


def _base_address(typed: str) -> str:
    """People paste the address of whichever page of Label Studio they have open."""
    if not typed.strip().lower().startswith(("http://", "https://")):
        raise ValueError("start the address with http:// or https://")
    url = TypeAdapter(AnyHttpUrl).validate_python(typed)
    if url.username or url.password:
        raise ValueError("leave the name and password out of the address")
    path = f"{url.path}/".partition("/projects/")[0].partition("/user/")[0].rstrip("/")
    return str(AnyHttpUrl.build(scheme=url.scheme, host=url.host or "", port=url.port)).rstrip("/") + path


def _bare_token(pasted: str) -> str:
    token = pasted.removeprefix("Token ").removeprefix("Bearer ")
    if not (token.isascii() and token.isprintable()) or " " in token:
        raise ValueError("paste only the token, from Account & Settings in Label Studio")
    return token


Address = Annotated[str, AfterValidator(_base_address)]
_Token = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1), AfterValidator(_bare_token)]


class Connection(BaseModel):
    url: Address
    token: _Token = Field(repr=False)
    public_url: Address | None = None

    @property
    def for_annotators(self) -> str:
        return self.public_url or self.url


def studio_folder(settings: Settings) -> Path:
    folder = settings.home / _FOLDER
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def parse_connection(url: str, token: str, public_url: str | None = None) -> Connection:
    with invalid_as_input_error("the connection to Label Studio is wrong: "):
        return Connection(url=url, token=token, public_url=public_url)


def load_connection(settings: Settings) -> Connection | None:
    """Read anew each time, so that a running server follows a change."""
    if settings.label_studio_url:
        if not settings.label_studio_token:
            raise InputError("the setting label_studio_url needs label_studio_token too")
        token = settings.label_studio_token.get_secret_value()
        return parse_connection(settings.label_studio_url, token, settings.label_studio_public_url)
    if not (path := settings.home / _FOLDER / _FILE).exists():
        return None
    with invalid_as_input_error(f"{path} is damaged, so connect Label Studio again: "):
        return Connection.model_validate_json(path.read_bytes())


def require_connection(settings: Settings) -> Connection:
    if not (connection := load_connection(settings)):
        raise InputError("Label Studio is not connected; set it up with: leafclinic label-studio")
    return connection


def require_no_setting(settings: Settings) -> None:
    if settings.label_studio_url:
        raise InputError("the setting label_studio_url decides which Label Studio is used; remove it first")


def save_connection(settings: Settings, connection: Connection) -> None:
    write_secret(studio_folder(settings) / _FILE, connection)


def forget_connection(settings: Settings) -> None:
    require_no_setting(settings)
    (studio_folder(settings) / _FILE).unlink(missing_ok=True)


def write_secret(path: Path, secret: BaseModel) -> None:
    write_whole(path, secret.model_dump_json(indent=2).encode(), private=True)
