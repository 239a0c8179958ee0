"""Show what a look over stored posts found: a short list, and a CSV file with all of it."""

import asyncio
import io
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import discord

from s2v.files.spreadsheet import as_csv
from s2v.records.message import Message
from s2v.records.search import Match
from s2v_cogs.access import channels
from s2v_cogs.posts.match_lines import MatchLines
from s2v_cogs.posts.quotes import Quotes
from s2v_cogs.ui.excerpts import DESCRIPTION_LIMIT, hide_spoilers
from s2v_cogs.ui.reply import FILE_BYTES, Reply

_CLUSTERS_LISTED = 10
_AUTOMATIC_MARK = "⚡"


class ClusterPost(NamedTuple):
    """One post of a cluster."""

    message: Message
    match: float | str
    """Its score in a group, or the kind of its case."""
    is_automatic: bool = False
    """Automatic action, were it on, would have touched it."""


class Cluster(NamedTuple):
    """A group of similar posts, or the copies of a case that would have been raised."""

    label: str
    posts: list[ClusterPost]

    @property
    def marked_label(self) -> str:
        is_automatic = any(post.is_automatic for post in self.posts)
        return f"{self.label} {_AUTOMATIC_MARK}" if is_automatic else self.label


class _Row(NamedTuple):
    """One line of the CSV file. The fields' names are its header."""

    group: int
    posts: int
    match: float | str
    sent_at: str
    author: str
    link: str
    text: str


async def show(
    quotes: Quotes,
    reply: Reply,
    clusters: Sequence[Cluster],
    notes: Sequence[str],
    report: Literal["groups", "replay"],
) -> None:
    """List the first clusters above the notes, and send the file where only the asker sees it."""
    footer = list(notes)
    if not clusters:
        await reply.show("\n".join(footer))
        return
    sheet, is_whole = await asyncio.to_thread(as_csv, _Row._fields, _rows(clusters), FILE_BYTES)
    if not is_whole:
        footer.append(reply.say("note_cut"))
    try:
        await reply.send_privately(discord.File(io.BytesIO(sheet), f"s2v-{report}.csv"))
    except discord.Forbidden:
        footer.append(reply.say("note_no_dm"))
    else:
        if not reply.private:
            footer.append(reply.say("note_by_dm"))
    listed = clusters[:_CLUSTERS_LISTED]
    room = DESCRIPTION_LIMIT // len(listed) - len("\n\n")
    writer = MatchLines(reply.guild, reply.language, is_suspect=True)
    lines = [
        writer.match(
            Match(each.posts[0].message, score=1, copies=len(each.posts)), each.marked_label, room
        )
        for each in listed
    ]
    await quotes.post(reply, f"{report}_title", lines, "\n".join(footer), None)


def _rows(clusters: Sequence[Cluster]) -> Iterator[_Row]:
    for number, cluster in enumerate(clusters, start=1):
        for message, match, is_automatic in cluster.posts:
            yield _Row(
                group=number,
                posts=len(cluster.posts),
                match=f"{match} {_AUTOMATIC_MARK}" if is_automatic else match,
                sent_at=discord.utils.snowflake_time(message.id).isoformat(timespec="seconds"),
                # A spreadsheet would round an id that stood alone.
                author=f"{message.author_name} ({message.author_id})",
                link=channels.link_to(message.place, message.id),
                text=hide_spoilers(message.text),
            )
