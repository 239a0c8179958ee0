"""Keep one message that a text function fails on from costing the others in its batch."""

import logging
import traceback
from collections.abc import Callable
from typing import Any, TypeVar

log = logging.getLogger(__name__)

Result = TypeVar("Result")


def isolated(function: Callable[..., Result], fallback: Result) -> Callable[..., Result]:
    """Return a function of one message that logs a failure, and gives `fallback` for it."""

    def call(*arguments: Any) -> Result:
        try:
            return function(*arguments)
        except MemoryError:
            raise
        except Exception as error:
            log_skipped(error)
            return fallback

    return call


def log_skipped(error: Exception) -> None:
    """Log where a message failed, but not the error's own words, which may quote the message."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    log.error(
        "A message was skipped: %s in %s, line %s", type(error).__name__, frame.name, frame.lineno
    )
