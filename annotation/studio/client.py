"""The calls that we make to Label Studio. Every failure comes out as a StudioError without the token."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, NamedTuple

import httpx
from label_studio_sdk import LabelStudio
from label_studio_sdk.core.api_error import ApiError
from pydantic import BaseModel, ValidationError

from annotation.studio.connection import Connection
from annotation.tasks.task import Task
from engine.errors import InputError

_PAGE_SIZE = 200
_TIMEOUT = httpx.Timeout(120, connect=5)


class StudioError(InputError):
    """Label Studio cannot be used just now."""


class RefusedError(StudioError):
    """Label Studio works, but will not take what was sent."""


class Project(BaseModel):
    id: int
    created_at: datetime
    description: str | None = None


class Filter(NamedTuple):
    column: str
    operator: str
    type: str
    value: object


class Upload(NamedTuple):
    id: int
    key: str
    address: str


class Studio:
    """Label Studio reuses the ids of deleted things, so tasks and uploads are found by our own key."""

    def __init__(self, connection: Connection, http: httpx.Client) -> None:
        self._url = connection.url
        self._http = http
        # A repeated import would make its tasks twice.
        self._sdk = LabelStudio(
            base_url=connection.url, api_key=connection.token, httpx_client=http, max_retries=0
        )

    def projects(self) -> list[Project]:
        with _explained(self._url):
            found: list[Project] = []
            first: Any = self._sdk.projects.list(include=",".join(Project.model_fields), page_size=100)
            for page in first.iter_pages():
                found += [
                    Project.model_validate(project, from_attributes=True) for project in page.items or []
                ]
                # The SDK would ask for a page too many, and the server would log that as an error.
                if not page.response.next:
                    break
            return found

    def create_project(self, **properties: Any) -> Project:
        with _explained(self._url):
            return Project.model_validate(self._sdk.projects.create(**properties), from_attributes=True)

    def form(self, project: int) -> str:
        with _explained(self._url):
            return self._sdk.projects.get(project).label_config or "<View/>"

    def set_form(self, project: int, form: str) -> None:
        with _explained(self._url):
            self._sdk.projects.update(project, label_config=form)

    def add_tab(self, project: int, title: str, filters: Sequence[Filter] = ()) -> None:
        tab: Any = {"title": title, "type": "list", "target": "tasks"}
        with _explained(self._url):
            self._sdk.views.create(project=project, data=tab | _query("and", filters))

    def invitation(self) -> str | None:
        """The path of the sign-up page. None if this token's user may not invite."""
        with _explained(self._url):
            try:
                return self._sdk.organizations.invites.get_invite_link().invite_url
            except ApiError as error:
                if error.status_code == httpx.codes.FORBIDDEN:
                    return None
                raise

    def upload(self, project: int, photos: Mapping[str, bytes]) -> list[Upload]:
        """JPEGs by key. The SDK has no call for this."""
        with _explained(self._url):
            answer = self._http.post(
                f"{self._url}/api/projects/{project}/import",
                params={"commit_to_project": "false"},
                headers=self._sdk.get_auth_headers(),
                files={key: (f"{key}.jpg", jpeg, "image/jpeg") for key, jpeg in photos.items()},
            )
            if not answer.is_success:
                raise ApiError(status_code=answer.status_code, body=answer.text)
            return self._uploads(project, ids=json.dumps(answer.json()["file_upload_ids"]))

    def uploads(self, project: int, keys: Sequence[str]) -> list[Upload]:
        with _explained(self._url):
            return [upload for upload in self._uploads(project, all_=True) if upload.key in keys]

    def delete_upload(self, upload: Upload) -> None:
        with _explained(self._url):
            self._sdk.files.delete(upload.id)

    def create_tasks(self, project: int, tasks: Sequence[Any]) -> None:
        with _explained(self._url):
            self._sdk.projects.import_tasks(project, request=tasks)

    def delete_task(self, task: Task) -> None:
        with _explained(self._url):
            self._sdk.tasks.delete(str(task.id))

    def outlines(self, project: int, changed_after: datetime | None) -> Iterator[Task]:
        """Tasks without their annotations. Pages follow ids, so a deletion meanwhile hides no other task."""
        since = changed_after and changed_after.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        recent = [Filter("updated_at", "greater", "Datetime", since)] if since else []
        last = 0
        while True:
            filters = [*recent, Filter("id", "greater", "Number", last)]
            page = self._tasks(project, "and", filters, fields="task_only", include="id,updated_at,data")
            yield from page
            if len(page) < _PAGE_SIZE:
                return
            last = page[-1].id

    def tasks(self, project: int, keys: Sequence[str]) -> list[Task]:
        """Whole tasks, for a few keys."""
        filters = [Filter("data.key", "equal", "String", key) for key in keys]
        # No `include`: it would also strip the annotations.
        return [task for task in self._tasks(project, "or", filters) if task.key in keys]

    def _tasks(self, project: int, conjunction: str, filters: list[Filter], **options: Any) -> list[Task]:
        query = _query(conjunction, filters)
        with _explained(self._url):
            page: Any = self._sdk.tasks.list(
                project=project, query=json.dumps(query), page_size=_PAGE_SIZE, resolve_uri=False, **options
            )
            return [Task.model_validate(task.dict(exclude_none=True)) for task in page.items or []]

    def _uploads(self, project: int, **wanted: Any) -> list[Upload]:
        # A file is stored as upload/<project>/<random>-<its name>.
        return [
            Upload(upload.id, upload.file.partition("-")[2].removesuffix(".jpg"), f"/data/{upload.file}")
            for upload in self._sdk.files.list(project, **wanted)
        ]


@contextmanager
def open_studio(connection: Connection) -> Iterator[Studio]:
    # No proxy from the environment, and no redirect: the token goes only to the address that was named.
    with httpx.Client(timeout=_TIMEOUT, transport=httpx.HTTPTransport()) as http:
        with _explained(connection.url):
            studio = Studio(connection, http)
        yield studio


def _query(conjunction: str, filters: Sequence[Filter]) -> dict[str, object]:
    items = [
        {"filter": f"filter:tasks:{column}", "operator": operator, "type": kind, "value": value}
        for column, operator, kind, value in filters
    ]
    return {"filters": {"conjunction": conjunction, "items": items}, "ordering": ["tasks:id"]}


@contextmanager
def _explained(url: str) -> Iterator[None]:
    try:
        yield
    except httpx.HTTPError as error:
        cause = str(error) or type(error).__name__
        raise StudioError(f"Label Studio at {url} does not answer ({cause})") from None
    except ApiError as error:
        raise _explain(url, error) from None
    except (ValidationError, json.JSONDecodeError):
        raise StudioError(f"{url} does not answer as Label Studio does; check the address") from None


def _explain(url: str, error: ApiError) -> StudioError:
    status, body = error.status_code or 0, error.body
    if status in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
        detail = f" ({body['detail']})" if isinstance(body, dict) and "detail" in body else ""
        return StudioError(f"Label Studio at {url} does not accept the token{detail}")
    if status in (httpx.codes.BAD_REQUEST, httpx.codes.REQUEST_ENTITY_TOO_LARGE):
        detail = body.get("validation_errors", body) if isinstance(body, dict) else body
        return RefusedError(f"Label Studio refused it with status {status}: {str(detail)[:300]}")
    if status >= httpx.codes.INTERNAL_SERVER_ERROR:
        return StudioError(f"Label Studio at {url} failed with status {status}")
    return StudioError(f"{url} does not answer as Label Studio does (status {status}); check the address")
