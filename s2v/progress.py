"""Show on a terminal how far a long job has come, if the command line has asked for that.

The bot and the library never ask, so the same code is silent there.
"""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")

_QUIET_SECONDS = 1.0
"""A command that ends sooner shows no bar."""
_MIN_STEP_SECONDS = 0.1
"""Nor does a step that ends sooner, however long the command has run."""


@dataclass
class _Display:
    """The line of the terminal on which one step at a time draws its bar."""

    quiet_until: float
    is_in_use: bool = False


_display: ContextVar[_Display | None] = ContextVar("display", default=None)


@contextmanager
def showing_progress() -> Iterator[None]:
    """Let `tracked` draw on standard error within this block, if that is a terminal."""
    is_terminal = sys.stderr is not None and sys.stderr.isatty()
    display = _Display(quiet_until=time.monotonic() + _QUIET_SECONDS)
    token = _display.set(display if is_terminal else None)
    try:
        yield
    finally:
        _display.reset(token)


def tracked(items: Iterable[Item], step: str, total: int | None = None) -> Iterator[Item]:
    """Yield the items, and move a bar that is named after the step.

    A step within another draws nothing. `total` is for items that have no length.
    """
    display = _display.get()
    if display is None or display.is_in_use:
        yield from items
        return
    from tqdm import tqdm

    delay = max(display.quiet_until - time.monotonic(), _MIN_STEP_SECONDS)
    display.is_in_use = True
    try:
        yield from tqdm(items, step, total, leave=False, delay=delay, unit="")
    finally:
        display.is_in_use = False
