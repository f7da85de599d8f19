"""Refuses an oversized request from its declared length, or as soon as it has sent too much."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from fastapi import Request
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from clinic.accounts.roles import Permission
from engine.errors import InputError
from webapp.guards.failures import status_of

ORDINARY_BYTES = 1_000_000

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])


class _Allowance(NamedTuple):
    most_bytes: int
    permission: Permission | None


_ORDINARY = _Allowance(ORDINARY_BYTES, None)
_allowances: dict[object, _Allowance] = {}


def takes_uploads(most_bytes: int, permission: Permission) -> Callable[[Endpoint], Endpoint]:
    """Raises a route's limit. A user without the permission is refused before any of the body is read."""

    def allow(endpoint: Endpoint) -> Endpoint:
        _allowances[endpoint] = _Allowance(most_bytes, permission)
        return endpoint

    return allow


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        limit, received = None, 0

        async def receive_within_limit() -> Message:
            nonlocal limit, received
            # The route is known only once it asks for the body.
            limit = limit or _admit(Request(scope))
            message = await receive()
            received += len(message.get("body", b""))
            _check_size(received, limit)
            return message

        await self._app(scope, receive_within_limit, send)


def _admit(request: Request) -> int:
    """FastAPI passes on only an HTTPException from the reading of a body."""
    limit, permission = _allowances.get(request.scope.get("endpoint"), _ORDINARY)
    try:
        if permission:
            request.state.user.require(permission)
    except InputError as error:
        raise HTTPException(status_of(error), str(error)) from None
    _check_size(int(request.headers.get("content-length", 0)), limit)
    return limit


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise HTTPException(413, f"the request is larger than {limit // 10**6:,} MB")
