"""Answers a request that has crashed with one line."""

from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from clinic.crashes import report_crash
from webapp.guards.failures import failure


class Crashes:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        answering = False

        async def note_and_send(message: Message) -> None:
            nonlocal answering
            answering = True
            await send(message)

        try:
            await self._app(scope, receive, note_and_send)
        except Exception as error:
            message = report_crash(error)
            if not answering:
                await failure(Request(scope), 500, message)(scope, receive, send)
