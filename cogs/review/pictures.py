"""Fetch a post's pictures from Discord's own CDN, and keep only their hashes."""

import asyncio
import logging
import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

import aiohttp
import discord

from s2v.records.case import File
from s2v.review import pictures
from s2v_cogs.ui.rate_limits import Cooldown

log = logging.getLogger(__name__)

MAX_BYTES = 10 * 2**20
PICTURES_A_POST = 4
PICTURES_A_MINUTE = 600
"""In one server. Past it, files are compared by their size, type and dimensions alone."""
_SECONDS_A_PICTURE = 30
"""With the wait for its turn, so that no backlog can build up."""
_FETCHED_AT_ONCE = 4
_CHUNK_BYTES = 2**16
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif")

CDN_LINK = re.compile(
    r"https://(?:cdn\.discordapp\.com|media\.discordapp\.net)"
    r"(?P<path>/attachments/\d+/\d+/[\w.%-]{1,200})(?:\?[\w=&%.-]{1,400})?",
    re.ASCII,
)


class PostedFile(NamedTuple):
    """A file of a post, and where to fetch it from if it is a picture within the limits."""

    file: File
    source: discord.Attachment | str | None


def files_of(attachments: Sequence[discord.Attachment], text: str) -> list[PostedFile]:
    """Return a post's attachments, and the pictures on Discord's CDN that it links to."""
    files = [_attached(attachment) for attachment in attachments]
    for link in CDN_LINK.finditer(text):
        name = PurePosixPath(link["path"]).name
        if name.lower().endswith(_PICTURE_SUFFIXES):
            is_spoiler = "||" in text or name.startswith("SPOILER_")
            file = File(name, signature=link["path"], picture_url="" if is_spoiler else link[0])
            files.append(PostedFile(file, link[0]))
    return files


def _attached(attachment: discord.Attachment) -> PostedFile:
    is_picture = attachment.filename.lower().endswith(_PICTURE_SUFFIXES)
    dimensions = f"{attachment.width} {attachment.height}"
    file = File(
        name=attachment.filename,
        signature=f"{attachment.size} {attachment.content_type} {dimensions}",
        picture_url=attachment.url if is_picture and not attachment.is_spoiler() else "",
    )
    pixels = (attachment.width or 0) * (attachment.height or 0)
    is_within_limits = attachment.size <= MAX_BYTES and pixels <= pictures.MAX_PIXELS
    return PostedFile(file, attachment if is_picture and is_within_limits else None)


class PictureHasher:
    """Fetches a few pictures at a time, and decodes one at a time off the event loop."""

    def __init__(self, client: discord.Client) -> None:
        self._client = client
        self._cooldown = Cooldown(uses=PICTURES_A_MINUTE, seconds=60)
        self._fetching = asyncio.Semaphore(_FETCHED_AT_ONCE)
        self._decoding = asyncio.Lock()

    def admit(self, guild_id: int, files: Sequence[PostedFile]) -> bool:
        """Whether a post has pictures to fetch, and its server is within its rate."""
        count = min(sum(each.source is not None for each in files), PICTURES_A_POST)
        return count > 0 and self._cooldown.allows(guild_id, count)

    async def hashed(self, files: Sequence[PostedFile]) -> tuple[File, ...]:
        """Return a post's files, of which the first pictures have their hashes."""
        sources = {position: each.source for position, each in enumerate(files) if each.source}
        positions = list(sources)[:PICTURES_A_POST]
        all_hashes = await asyncio.gather(*(self._hashes(sources[each]) for each in positions))
        hashes = dict(zip(positions, all_hashes, strict=True))
        return tuple(
            each.file._replace(picture_hashes=hashes.get(position, ()))
            for position, each in enumerate(files)
        )

    async def _hashes(self, source: discord.Attachment | str) -> tuple[int, ...]:
        try:
            async with asyncio.timeout(_SECONDS_A_PICTURE), self._fetching:
                data = await (self._download(source) if isinstance(source, str) else source.read())
                async with self._decoding:
                    return await asyncio.to_thread(pictures.hashes_of, data)
        except (discord.HTTPException, aiohttp.ClientError, OSError) as error:
            # Spam is often deleted within moments. The error's words may hold the file's name.
            log.debug("A picture could not be fetched: %s", type(error).__name__)
            return ()

    async def _download(self, url: str) -> bytes:
        """Return a linked file, or nothing if it is too large. discord.py would read any size."""
        http = self._client.http
        data = bytearray()
        async with (
            aiohttp.ClientSession(raise_for_status=True) as session,
            session.get(
                url, allow_redirects=False, proxy=http.proxy, proxy_auth=http.proxy_auth
            ) as response,
        ):
            async for chunk in response.content.iter_chunked(_CHUNK_BYTES):
                data += chunk
                if len(data) > MAX_BYTES:
                    return b""
        return bytes(data)
