"""Slow a crash loop down. Discord resets a token that logs in 1,000 times in a day."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from s2v.config import Config

log = logging.getLogger(__name__)

_FREE_TRIES, _FIRST_WAIT, _LONGEST_WAIT = 3, 10, 900
_HEALTHY_AFTER = 1800
"""Seconds. A run that long ends the series of failures, however it ends itself."""


def wait_after(failures: int, shards: int) -> int:
    """Each shard logs in for itself."""
    if failures < _FREE_TRIES:
        return 0
    return int(min(_FIRST_WAIT * 2 ** min(failures - _FREE_TRIES, 20), _LONGEST_WAIT * shards))


@contextmanager
def backing_off(config: Config) -> Iterator[None]:
    """Wait if the last starts failed. The count is written first, so that a kill counts too."""
    file, failures = config.data_dir / f"failed-starts-{min(config.shards.ids)}", 0
    with suppress(OSError, ValueError):
        count, began = map(int, file.read_text().split())
        if time.time() - began < _HEALTHY_AFTER:
            failures = count
    if wait := wait_after(failures, config.shards.count):
        log.warning(
            "The last %d starts failed, so this one waits %d s. To go on at once, delete %s.",
            *(failures, wait, file),
        )
        time.sleep(wait)
    with suppress(OSError):  # the store will say what is wrong with this folder
        config.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.write_text(f"{failures + 1} {int(time.time())}")
    yield
    file.unlink(missing_ok=True)
