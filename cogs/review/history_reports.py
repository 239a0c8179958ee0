"""Look back over stored posts: their groups, and the cases that they would have raised."""

import asyncio
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

import discord

from s2v.files.spreadsheet import as_csv
from s2v.records.case import Level, Sighting
from s2v.records.ids import time_of
from s2v.records.message import Message, Place
from s2v.records.search import Match
from s2v.review.service import MAX_HISTORY
from s2v_cogs.access import channels, coverage, members
from s2v_cogs.refusal import Refusal
from s2v_cogs.review import sensitivity
from s2v_cogs.services import Services
from s2v_cogs.ui.excerpts import hide_spoilers
from s2v_cogs.ui.reply import FILE_BYTES, Reply

_LISTED = 10
_COLUMNS = ("group", "posts", "match", "sent_at", "author", "link", "text")


class _Cluster(NamedTuple):
    label: str
    posts: list[tuple[Message, object]]
    """Each with its score, or the kind of its case."""


class Reports:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._app = services.app

    async def groups(self, reply: Reply, within: coverage.Target | None, days: int) -> None:
        with self._services.reporting.alone(reply.guild.id):
            places = [p for p in await self._places(reply) if coverage.contains(within, p)]
            posts, groups = await self._app.review.groups(places, _ago(days))
            clusters = [
                _Cluster(
                    f"{sum(score for _, score in group.members[1:]) / len(group.members[1:]):.0%}",
                    [(posts[position], round(score, 2)) for position, score in group.members],
                )
                for group in groups
            ]
            await self._show(reply, "groups", clusters, len(posts), days, least=2)

    async def replay(self, reply: Reply, days: int, level: Level | None) -> None:
        guild, settings, review = reply.guild, self._app.tables.settings, self._app.review
        with self._services.reporting.alone(reply.guild.id):
            watched = {
                p: sensitivity.level_of(settings, guild, p) for p in await self._places(reply)
            }
            places = [place for place, its_level in watched.items() if its_level != "off"]
            posts = await review.history(places, _ago(days))
            exempt: set[int] = set()
            while True:
                sightings = await asyncio.to_thread(
                    lambda: [
                        Sighting(post, time_of(post.id), level or watched[post.place])
                        for post in posts
                        if post.author_id not in exempt
                    ]
                )
                cases = await review.replay(guild.id, sightings, places, _ago(0))
                if not sensitivity.is_exempt(settings, guild, guild.roles):
                    break
                # Roles aren't stored, so only the authors who turn up in a case are looked up.
                found = await members.look_up(guild, (m.author_id for c in cases for m in c.copies))
                more = {
                    id for id, m in found.items() if sensitivity.is_exempt(settings, guild, m.roles)
                }
                if not more:
                    break
                exempt.update(more)
            cases.sort(key=lambda case: -len(case.copies))
            kinds = [reply.say(f"kind_{case.kind}") for case in cases]
            clusters = [
                _Cluster(kind, [(copy, kind) for copy in case.copies])
                for kind, case in zip(kinds, cases, strict=True)
            ]
            await self._show(reply, "replay", clusters, len(posts), days, least=1)

    async def _places(self, reply: Reply) -> list[Place]:
        places = await self._app.tables.places.of_guild(reply.guild.id)
        if not places:
            raise Refusal("not_indexed")
        gates = await self._services.prover.for_audience(reply.audience)
        access_channel_ids = await gates.check_all()
        return [place for place in places if place.access_channel_id in access_channel_ids]

    async def _show(
        self, reply: Reply, name: str, found: Sequence[_Cluster], total: int, days: int, least: int
    ) -> None:
        posts = [post for cluster in found for post, _ in cluster.posts]
        there = await self._services.rechecker.unchanged(posts)
        places = set(await self._places(reply))  # access may have changed while this ran
        ids = {post.id for post in there if post.place in places}
        kept = (_Cluster(c.label, [each for each in c.posts if each[0].id in ids]) for c in found)
        clusters = sorted((c for c in kept if len(c.posts) >= least), key=lambda c: -len(c.posts))
        notes = [reply.say(f"{name}_found", count=len(clusters), posts=total, days=days)]
        notes += [reply.say("note_latest", count=total)] * (total >= MAX_HISTORY)
        notes += [reply.say("note_changed")] * (len(ids) < len(posts))
        if name == "replay":
            kinds = Counter(cluster.label for cluster in clusters).most_common()
            notes += [f"{kind}: {count}." for kind, count in kinds]
        if not clusters:
            await reply.show(" ".join(notes))
            return
        sheet, whole = await asyncio.to_thread(as_csv, _COLUMNS, _rows(clusters), FILE_BYTES)
        notes += [reply.say("note_cut")] * (not whole)
        listed = clusters[:_LISTED]
        matches = [Match(cluster.posts[0][0], 1, len(cluster.posts)) for cluster in listed]
        file = discord.File(io.BytesIO(sheet), f"s2v-{name}.csv")
        try:
            await reply.send_privately(file)
            notes += [reply.say("note_by_dm")] * (not reply.private)
        except discord.Forbidden:
            notes.append(reply.say("note_no_dm"))
        labels = [cluster.label for cluster in listed]
        await self._services.quotes.show(reply, matches, " ".join(notes), None, labels)


def _ago(days: int) -> float:
    return (discord.utils.utcnow() - timedelta(days=days)).timestamp()


def _rows(clusters: Sequence[_Cluster]) -> Iterator[Sequence[object]]:
    for number, cluster in enumerate(clusters, start=1):
        for post, match in cluster.posts:
            sent_at = discord.utils.snowflake_time(post.id).isoformat(timespec="seconds")
            # A spreadsheet would round an id that stood alone.
            author = f"{post.author_name} ({post.author_id})"
            link = channels.link_to(post.place, post.id)
            yield number, len(cluster.posts), match, sent_at, author, link, hide_spoilers(post.text)
