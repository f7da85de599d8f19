"""An error that nobody foresaw: one line for the user, and where it happened for the log."""

import logging
import traceback

logger = logging.getLogger("leafclinic")


def report_crash(error: BaseException) -> str:
    """Logs the traceback without its messages, which may quote a password or a position."""
    logger.error("unexpected error\n%s", _without_messages(error))
    return "something went wrong in the server; try again, and tell your admin if it goes on"


def _without_messages(error: BaseException) -> str:
    origins = error.exceptions if isinstance(error, BaseExceptionGroup) else [error.__cause__]
    earlier = [_without_messages(origin) for origin in origins if origin]
    return "".join([*earlier, *traceback.format_tb(error.__traceback__), f"{type(error).__name__}\n"])
