"""Errors as HTTP answers: `{"error": one line}`, or a small page for a browser."""

import logging
from collections.abc import Callable
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.exceptions import HTTPException

from clinic import errors
from engine.errors import InputError
from webapp.templating import render

_STATUS = {
    errors.NotSignedInError: 401,
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.TooLargeError: 413,
    errors.ThrottledError: 429,
    errors.BusyError: 503,
    errors.StorageError: 507,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "5"}}

logger = logging.getLogger("leafclinic")


def status_of(error: InputError) -> int:
    return _STATUS.get(type(error), 422)


def public_message(error: InputError) -> str:
    """The server's paths go to its log, not to the user."""
    if isinstance(error, errors.StorageError):
        logger.error("%s", error)
        return "the server cannot write to its data folder (is its disk full?); tell your admin"
    return str(error)


def failure(request: Request, status: int, message: str) -> Response:
    if wants_page(request):
        return HTMLResponse(render("failure.html", message=message), status)
    return JSONResponse({"error": message}, status, _HEADERS.get(status))


def refusal(request: Request, error: InputError) -> Response:
    return failure(request, status_of(error), public_message(error))


def wants_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "")


def _http_failure(request: Request, error: HTTPException) -> Response:
    # FastAPI blames the request when it finds no room on disk for an upload.
    if isinstance(error.__cause__, OSError):
        return refusal(
            request, errors.StorageError(f"an upload cannot be stored: {error.__cause__.strerror}")
        )
    return failure(request, error.status_code, error.detail)


FAILURE_HANDLERS: dict[Any, Callable[[Request, Any], Any]] = {
    InputError: refusal,
    RequestValidationError: lambda request, error: failure(
        request, 422, errors.describe_invalid(error.errors())
    ),
    HTTPException: _http_failure,
}
