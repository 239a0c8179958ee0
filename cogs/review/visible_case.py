"""What one audience may know of a case."""

from collections.abc import Sequence
from dataclasses import dataclass

import discord

from s2v.records.case import Case, Copy
from s2v.records.enforcement import Automation
from s2v.store.tables.cases import Cases
from s2v.store.tables.places import Places
from s2v.store.tables.settings import Settings
from s2v_cogs import clock
from s2v_cogs.access.audience import Audience


@dataclass(frozen=True)
class VisibleCase:
    """A case, cut down to the copies that an audience could open in Discord."""

    case: Case
    copies: list[Copy]
    hidden: int
    """How many more copies there are."""
    text: str
    is_evidence: bool
    """The text is kept with the case, and outlasts its message."""
    leftover_post_ids: frozenset[int]
    """The forum posts that are still there, with their titles, though their copy is deleted."""
    automation: Automation
    """The server's standing settings."""

    @property
    def chosen(self) -> list[Copy]:
        """The copies that a moderator's action is about."""
        return [copy for copy in self.copies if not copy.spared]

    @property
    def to_delete(self) -> list[Copy]:
        """The chosen copies of which something is still on Discord."""
        return [copy for copy in self.chosen if not self.is_gone(copy)]

    @property
    def picture_url(self) -> str:
        """The address of a picture that is still on Discord, or empty."""
        with_picture = (copy for copy in self.copies if copy.picture_url and not copy.deleted)
        return next((copy.picture_url for copy in with_picture), "")

    @property
    def needs_attention(self) -> bool:
        """Whether a moderator has yet to deal with it, or a clean-up has left copies."""
        if self.expired:
            return False
        if self.case.is_cleaned:
            return bool(self.to_delete)
        return not self.case.verdict and not self.case.handled

    @property
    def expired(self) -> bool:
        return self.case.expires_at <= clock.now()

    def is_gone(self, copy: Copy) -> bool:
        """Whether a copy is deleted, along with the forum post that it opened, if any."""
        return copy.deleted and copy.message_id not in self.leftover_post_ids


@dataclass(frozen=True)
class CaseReader:
    """Reads a case from the store for one audience."""

    cases: Cases
    places: Places
    """Knows the archived forum posts, which discord.py never caches."""
    settings: Settings

    async def read(self, audience: Audience, case: Case, last_number: int = 0) -> VisibleCase:
        """Read the copies up to `last_number`, or all of them for 0."""
        copies = await self.cases.copies(case)
        if last_number:
            copies = [copy for copy in copies if copy.number <= last_number]
        readable = await audience.readable_access_channels(copy.place for copy in copies)
        shown = [copy for copy in copies if copy.place.access_channel_id in readable]
        text, is_evidence = await self.cases.text(case.id, readable)
        return VisibleCase(
            case=case,
            copies=shown,
            hidden=len(copies) - len(shown),
            text=text,
            is_evidence=is_evidence,
            leftover_post_ids=await self._leftover_post_ids(audience.guild, shown),
            automation=self.settings.automation(case.guild_id),
        )

    async def _leftover_post_ids(
        self, guild: discord.Guild, copies: Sequence[Copy]
    ) -> frozenset[int]:
        posts = [copy.place for copy in copies if copy.deleted and opens_forum_post(guild, copy)]
        stored_ids: set[int] = set()
        for forum_id in {post.parent_id for post in posts}:
            stored_ids.update(place.id for place in await self.places.within(forum_id))
        return frozenset(
            post.id for post in posts if post.id in stored_ids or guild.get_thread(post.id)
        )


def opens_forum_post(guild: discord.Guild, copy: Copy) -> bool:
    """Whether a copy is a forum post's first message, whose deletion would leave the title."""
    in_forum = isinstance(guild.get_channel(copy.place.parent_id), discord.ForumChannel)
    return in_forum and copy.message_id == copy.place.id
