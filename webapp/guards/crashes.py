"""An error that nobody foresaw: one line for the user, and where it happened for the log."""

import traceback

from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from webapp.guards.failures import failure, logger


def report_crash(error: BaseException) -> str:
    """Logs the traceback without its messages, which may quote a password or a position."""
    logger.error("unexpected error\n%s", _without_messages(error))
    return "something went wrong in the server; try again, and tell your admin if it goes on"


def _without_messages(error: BaseException) -> str:
    origins = error.exceptions if isinstance(error, BaseExceptionGroup) else [error.__cause__]
    earlier = [_without_messages(origin) for origin in origins if origin]
    return "".join([*earlier, *traceback.format_tb(error.__traceback__), f"{type(error).__name__}\n"])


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
