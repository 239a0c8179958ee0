"""Background tasks that end by themselves, and that unloading can stop."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Hashable, Iterable
from typing import Any

from s2v.errors import StoreError

log = logging.getLogger(__name__)


Work = Callable[[], Coroutine[Any, Any, None]]


class Background:
    """Runs named pieces of work, each name at most once at a time."""

    def __init__(self) -> None:
        self._tasks: dict[Hashable, asyncio.Task[None]] = {}
        self._repeats: set[Hashable] = set()
        self._stopped = False

    def start(self, name: Hashable, work: Work) -> None:
        """Start the work, unless work of this name is still running."""
        if not self._stopped and name not in self._tasks:
            self._tasks[name] = asyncio.create_task(self._run(name, work))

    def start_or_repeat(self, name: Hashable, work: Work) -> None:
        """Start the work, or have it run once more if it is running already."""
        if name in self._tasks:
            self._repeats.add(name)
        self.start(name, work)

    async def wait_for(self, names: Iterable[Hashable], seconds: float) -> None:
        """Wait until work of these names has ended, or the time is up."""
        if tasks := [self._tasks[name] for name in names if name in self._tasks]:
            await asyncio.wait(tasks, timeout=seconds)

    async def stop(self) -> None:
        self._stopped = True
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _run(self, name: Hashable, work: Work) -> None:
        try:
            await work()
            while name in self._repeats:
                self._repeats.discard(name)
                await work()
        except StoreError as error:
            log.error("%s", error)
        except Exception:
            log.exception("Background work %s failed, and will be tried again", name)
        finally:
            self._repeats.discard(name)
            del self._tasks[name]
