"""Overlap the stages of a job, such as fetching, encoding and writing pages of history."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TypeVar

Item = TypeVar("Item")


@asynccontextmanager
async def reading_ahead(
    items: AsyncIterator[Item], most: int
) -> AsyncIterator[AsyncIterator[Item]]:
    """Give the same items, made in a task of their own up to `most` ahead of their use.

    An error comes after the items that were made before it. Leaving the block stops the task.
    """
    made: asyncio.Queue[Item | None] = asyncio.Queue()
    room = asyncio.Semaphore(most - 1)

    async def make_all() -> None:
        try:
            async for item in items:
                made.put_nowait(item)
                await room.acquire()
                await asyncio.sleep(0)  # or several items could be made in one hold of the loop
        finally:
            made.put_nowait(None)

    async def in_order() -> AsyncIterator[Item]:
        while (item := await made.get()) is not None:
            room.release()
            yield item
        await making

    making = asyncio.create_task(make_all())
    try:
        yield in_order()
    finally:
        making.cancel()
        await asyncio.gather(making, return_exceptions=True)


async def in_groups(items: AsyncIterator[Item], size: int) -> AsyncIterator[list[Item]]:
    """Yield the items in lists. An error comes after a last list of the items before it."""
    group: list[Item] = []
    failure = None
    try:
        async for item in items:
            group.append(item)
            if len(group) == size:
                yield group
                group = []
    except Exception as error:
        failure = error
    if group:
        yield group
    if failure:
        raise failure
