"""Background tasks that end by themselves, and that unloading can stop."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Hashable
from typing import Any

from s2v.errors import StoreError

log = logging.getLogger(__name__)


class Background:
    def __init__(self) -> None:
        self._tasks: dict[Hashable, asyncio.Task[None]] = {}
        self._stopped = False

    def start(self, name: Hashable, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Start the work, unless work of this name is still running."""
        if not self._stopped and name not in self._tasks:
            self._tasks[name] = asyncio.create_task(self._run(name, work))

    async def stop(self) -> None:
        self._stopped = True
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _run(self, name: Hashable, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        try:
            await work()
        except StoreError as error:
            log.error("%s", error)
        except Exception:
            log.exception("Background work %s failed, and will be tried again", name)
        finally:
            del self._tasks[name]
