"""Refuses an oversized request from its declared length, or as soon as it has sent too much."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from fastapi import Request
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from clinic.accounts.roles import Permission
from clinic.errors import TooLargeError
from engine.errors import InputError
from webapp.guards.failures import refusal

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
        request, received, refused = Request(scope), 0, False

        async def receive_within_limit() -> Message:
            nonlocal received, refused
            try:
                _admit(request, int(request.headers.get("content-length", 0)))
                message = await receive()
                received += len(message.get("body", b""))
                _admit(request, received)
            except InputError as error:
                # Answered here, because whatever reads the body turns an error into one of its own.
                refused = True
                await refusal(request, error)(scope, receive, send)
                raise ClientDisconnect from None
            return message

        async def send_unless_refused(message: Message) -> None:
            if not refused:
                await send(message)

        with suppress(ClientDisconnect):
            await self._app(scope, receive_within_limit, send_unless_refused)


def _admit(request: Request, size: int) -> None:
    """The route is known only once it asks for the body."""
    limit, permission = _allowances.get(request.scope.get("endpoint"), _ORDINARY)
    if permission:
        request.state.user.require(permission)
    if size > limit:
        raise TooLargeError(f"the request is larger than {limit // 10**6:,} MB")
