"""Slow a crash loop down. Discord resets a token that logs in 1,000 times in a day."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from s2v.config import Config

log = logging.getLogger(__name__)

_FAILURES_WITHOUT_WAIT = 3
_FIRST_WAIT_SECONDS = 10
_LONGEST_WAIT_SECONDS_PER_SHARD = 900
"""Each shard logs in for itself, so more shards must wait longer."""
_MAX_DOUBLINGS = 20
_HEALTHY_RUN_SECONDS = 1800
"""A run this long ends a series of failures, even if it crashes in the end."""


def wait_after(failures: int, shards: int) -> int:
    """Return the seconds to wait after this many failed starts in a row."""
    if failures < _FAILURES_WITHOUT_WAIT:
        return 0
    doublings = min(failures - _FAILURES_WITHOUT_WAIT, _MAX_DOUBLINGS)
    wait: int = _FIRST_WAIT_SECONDS * 2**doublings
    return min(wait, _LONGEST_WAIT_SECONDS_PER_SHARD * shards)


@contextmanager
def backing_off(config: Config) -> Iterator[None]:
    """Wait if the last starts failed, and count this one as failed unless it ends cleanly."""
    file = config.data_dir / f"failed-starts-{min(config.shards.ids)}"
    failures = _recent_failures(file)
    if wait := wait_after(failures, config.shards.count):
        log.warning(
            "The last %d starts failed, so this one waits %d s. To go on at once, delete %s.",
            failures,
            wait,
            file,
        )
        time.sleep(wait)
    # Written before the run, so that a kill counts too.
    with suppress(OSError):  # the store will say what is wrong with this folder
        config.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.write_text(f"{failures + 1} {int(time.time())}")
    yield
    file.unlink(missing_ok=True)


def _recent_failures(file: Path) -> int:
    """Read how many starts in a row have failed. A missing or damaged file means none."""
    with suppress(OSError, ValueError):
        failures, started_at = map(int, file.read_text().split())
        if time.time() - started_at < _HEALTHY_RUN_SECONDS:
            return failures
    return 0
