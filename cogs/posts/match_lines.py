"""Write the lines that show a match, and the answer under it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import discord

from s2v.records.answer import Offer
from s2v.records.message import Message, Part
from s2v.records.post import QuotingLine
from s2v.records.search import Match
from s2v.search.keywords.highlights import Highlight
from s2v_cogs.access.channels import link_to
from s2v_cogs.posts.quotes import ATTACHED
from s2v_cogs.ui.excerpts import escape, excerpt, hide_spoilers, length, suspect_excerpt
from s2v_cogs.ui.language import say

_EXCERPT_LIMIT = 240
_ANSWER_LIMIT = 160
_NAME_CHARACTERS = 32
_SHORTEST_EXCERPT = 20
_ICONS = {Part.POLL: "📊 ", Part.FILES: "📎 "}


@dataclass(frozen=True)
class MatchLines:
    """Writes lines for one reply. Each stays within the room that it is given, if it can."""

    guild: discord.Guild
    language: str
    is_suspect: bool = False
    """The matches may be spam, so their links are cut to their host."""

    def match(
        self,
        match: Match,
        label: str,
        room: int,
        highlights_in: Callable[[str], Sequence[Highlight]] = lambda line: (),
    ) -> QuotingLine:
        message = match.message
        channel = self.guild.get_channel(message.place.id)
        facts = [
            f"**{label}**",
            self._name(message.author_id, message.author_name),
            # A member wrote a thread's name, so each reader's client fills in the present one.
            f"#{short_name(channel.name)}" if channel else f"<#{message.place.id}>",
            discord.utils.format_dt(discord.utils.snowflake_time(message.id), "d"),
        ]
        if match.copies > 1:
            facts.append(say(self.language, "copies", count=match.copies))
        link = jump_link(message, self.language)
        head = " · ".join(facts) + link + "\n> " + _ICONS.get(message.part, "")
        limit = min(_EXCERPT_LIMIT, room - length(head))
        text = matching_text(match)
        if self.is_suspect:
            quoted = suspect_excerpt(text, self.guild, limit)
        else:
            quoted = excerpt(text, self.guild, limit, highlights_in=highlights_in)
        return QuotingLine(match.sources, head + quoted)

    def answer(
        self, match: Match, offer: Offer, room: int, *, is_listed: bool
    ) -> QuotingLine | None:
        """Return the line under a question. An answer that is listed itself is only linked."""
        if not offer.answered_in or not offer.answer:  # a solved post has no one answer
            return None
        key = "answer_by" if offer.trust.is_confirmed else "reply_by"
        name = self._name(offer.author_id, offer.author_name) or say(self.language, "staff")
        link = jump_link(offer.answered_in, self.language)
        picture = f" · {say(self.language, 'with_picture')}" if offer.has_picture else ""
        text = ATTACHED + say(self.language, key, name=name) + picture + link
        limit = min(_ANSWER_LIMIT, room - length(f"{text}\n> "))
        if not is_listed and limit >= _SHORTEST_EXCERPT:
            text += f"\n> {excerpt(offer.answer, self.guild, limit)}"
        return QuotingLine([*offer.sources, *match.sources], text)

    def _name(self, user_id: int | None, stored_name: str) -> str:
        member = self.guild.get_member(user_id or 0)
        return short_name(member.display_name if member else stored_name)


def jump_link(message: Message | None, language: str) -> str:
    """Return a link to end a line with, or nothing if there is no message."""
    if not message:
        return ""
    return f" · [{say(language, 'jump')}]({link_to(message.place, message.id)})"


def short_name(name: str) -> str:
    """Return a member's or a channel's name as text that fits in a line."""
    return escape(name[:_NAME_CHARACTERS])


def matching_text(match: Match, between_pieces: str = " / ") -> str:
    """Return the whole burst that a match is in, or only the item of it that matched."""
    segment = match.segment
    if not segment:
        return match.message.text
    if not segment.span:
        return between_pieces.join(hide_spoilers(piece.text) for piece in segment.pieces)
    start, _ = segment.span
    # A first item is often a heading. And any item may lie inside a spoiler.
    if not start or "||" in match.message.text:
        return match.message.text
    return f"… {segment.text}"
