"""Note each public post before it is sent, so that a crash can't leave one that nobody knows of.

A note is an empty file, named by ids alone, from just before the request until the store has
recorded the post. It lies outside the database so that a reply never waits for the write lock.
"""

import asyncio
import os
import secrets
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from s2v.errors import StoreError

_PREFIX = "sending"


class Sending(NamedTuple):
    """What is needed to find a post again whose id may never have been learned."""

    guild_id: int
    channel_id: int
    message_id: int
    """The message that is being edited, or 0 for a new one."""
    after_id: int
    """A new message comes after this one."""
    title_hash: int
    at: int
    """In Unix seconds."""


def hash_title(title: str | None) -> int:
    return zlib.crc32((title or "").encode())


class Outbox:
    """The notes in one folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    async def note(self, sending: Sending) -> Path:
        name = "-".join([_PREFIX, *map(str, sending), secrets.token_hex(4)])
        await asyncio.to_thread(self._create, self._folder / name)
        return self._folder / name

    async def clear(self, note: Path) -> None:
        await asyncio.to_thread(note.unlink, missing_ok=True)

    async def has(self, note: Path) -> bool:
        return await asyncio.to_thread(note.exists)

    async def notes(self) -> dict[Path, Sending]:
        found = {}
        for note in await asyncio.to_thread(lambda: list(self._folder.glob(f"{_PREFIX}-*"))):
            with suppress(TypeError, ValueError):  # someone else's file
                found[note] = Sending(*map(int, note.name.split("-")[1:-1]))
        return found

    def _create(self, note: Path) -> None:
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with note.open("xb") as file:
                os.fsync(file.fileno())
        except OSError as error:
            raise StoreError(f"{self._folder} can't be written: {error.strerror}.") from error
