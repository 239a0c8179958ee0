"""Show on a terminal how far a long job has come, if the command line has asked for that.

The bot and the library never ask, so the same code is silent there.
"""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")
Advance = Callable[[int], object]
"""Moves a bar on by so many items."""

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
    """Let steps draw on standard error within this block, if that is a terminal."""
    is_terminal = sys.stderr is not None and sys.stderr.isatty()
    display = _Display(quiet_until=time.monotonic() + _QUIET_SECONDS)
    token = _display.set(display if is_terminal else None)
    try:
        yield
    finally:
        _display.reset(token)


def tracked(items: Iterable[Item], step: str, total: int | None = None) -> Iterator[Item]:
    """Yield the items, and move a bar that is named after the step.

    `total` is for items that have no length.
    """
    if total is None and isinstance(items, Sized):
        total = len(items)
    with counting(step, total) as advance:
        for item in items:
            yield item
            advance(1)


def tracked_slices(count: int, size: int, step: str) -> Iterator[slice]:
    """Yield the slices that cut so many items into batches, under a bar of their own."""
    with counting(step, count) as advance:
        yield from counted_slices(count, size, advance)


def counted_slices(count: int, size: int, advance: Advance) -> Iterator[slice]:
    """Yield the slices that cut so many items into batches, and move a bar by the items in each."""
    for start in range(0, count, size):
        stop = min(start + size, count)
        yield slice(start, stop)
        advance(stop - start)


@contextmanager
def counting(step: str, total: int | None) -> Iterator[Advance]:
    """Give a function that moves a step's bar by a count. A step within another draws nothing."""
    display = _display.get()
    if display is None or display.is_in_use:
        yield lambda _: None
        return
    from tqdm import tqdm

    delay = max(display.quiet_until - time.monotonic(), _MIN_STEP_SECONDS)
    display.is_in_use = True
    try:
        with tqdm(desc=step, total=total, leave=False, delay=delay, unit="") as bar:
            yield bar.update
    finally:
        display.is_in_use = False
