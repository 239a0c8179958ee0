"""Run each server's watch off the event loop, and keep the stored cases in step with it."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from s2v.archive.freshness import Freshness
from s2v.isolation import isolated
from s2v.records.case import GROWS_FOR, Case, Change, Sighting, Verdict
from s2v.records.ids import id_at
from s2v.records.message import Message, Place
from s2v.review import differences
from s2v.review.detector import Finding, Raid, RaidDetector
from s2v.review.fingerprints import MIN_REPOST_GRAMS, Fingerprint, fingerprint_of
from s2v.review.groups import MIN_SCORE, Group, find_groups
from s2v.review.replay import PastCase, replay
from s2v.review.reposts import LongPosts
from s2v.store.backends.database import Database, storable
from s2v.store.tables import Tables, opt_outs
from s2v.store.tables.cases import NewCopy, StoredHashes

MAX_HISTORY = 100_000
"""The most posts that are grouped or replayed at once."""
_NO_SHAPE = fingerprint_of("")


@dataclass
class _Server:
    long_posts: LongPosts
    watch: RaidDetector = field(default_factory=RaidDetector)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    loaded: bool = False
    erasures: int = 0


class ReviewService:
    """Files posts in cases as they arrive, and looks back over stored ones."""

    def __init__(
        self, database: Database, tables: Tables, freshness: Freshness, dimensions: int
    ) -> None:
        self._database = database
        self._cases = tables.cases
        self._messages = tables.messages
        self._opt_outs = tables.opt_outs
        self._settings = tables.settings
        self._freshness = freshness
        self._dimensions = dimensions
        self._servers: dict[int, _Server] = {}

    async def observe(self, guild_id: int, sightings: Sequence[Sighting]) -> list[Sighting]:
        """File new and edited posts in cases. Return the long ones, which may be reposts."""
        await self._opt_outs.reload()
        server = self._server(guild_id)
        async with server.lock:
            watch = server.watch
            if not server.loaded:
                await self._recall(guild_id, server, sightings[0].at)
            if server.erasures != self._freshness.erasures:
                server.erasures = self._freshness.erasures
                watch.drop(watch.waiting_ids(self._freshness.is_gone))
            there = [each for each in sightings if not self._freshness.is_gone(each.message)]
            found: dict[Raid, list[Sighting]] = defaultdict(list)
            observe = isolated(watch.observe, None)
            for finding in await asyncio.to_thread(lambda: [*map(observe, there)]):
                if finding:
                    found[finding.raid] += finding.copies
            for raid, copies in found.items():
                await self._file(guild_id, Finding(raid, copies))
            posts = (watch.waiting(each.message.id) for each in there)
            return [
                post.sighting
                for post in posts
                if post and len(post.fingerprint.grams) >= MIN_REPOST_GRAMS
            ]

    async def repeated_by(self, sighting: Sighting) -> list[Message]:
        """Return the stored posts that a long one repeats, latest first."""
        server = self._server(sighting.message.place.guild_id)
        if not (post := server.watch.waiting(sighting.message.id)):
            return []
        await server.long_posts.catch_up(sighting.at)
        return await server.long_posts.repeated_by(post)

    async def file_repost(self, sighting: Sighting, original: Message) -> None:
        server = self._server(original.place.guild_id)
        async with server.lock:
            if finding := await asyncio.to_thread(server.watch.file_repost, sighting.message.id):
                await self._file(original.place.guild_id, finding, original)

    async def judge(self, case: Case, verdict: Verdict | None, by: int | None, now: float) -> None:
        """Give a verdict, or take one back. Later posts are held against it at once."""
        server = self._server(case.guild_id)
        async with server.lock:
            await self._cases.judge(case, verdict, by, now)
            await self._recall(case.guild_id, server, now)
        await self._database.wipe()

    async def tidy(self, now: float) -> None:
        """Let go of whatever has had its time in memory."""
        for guild_id, server in list(self._servers.items()):
            async with server.lock:
                server.watch.expire(now)
                server.watch.spam = server.watch.cleared = ()
                server.loaded = False
                if guild_id not in self._settings.logs:
                    self.close(guild_id)

    def close(self, guild_id: int) -> None:
        self._servers.pop(guild_id, None)

    def reread(self) -> None:
        """Drop what was worked out from stored texts, after another process erased some."""
        for guild_id, server in self._servers.items():
            server.long_posts, server.loaded = LongPosts(self._messages, guild_id), False

    def erased(self, guild_id: int, seqs: Collection[int]) -> None:
        if server := self._servers.get(guild_id):
            server.long_posts.remove(seqs)

    async def groups(
        self, places: Sequence[Place], since: float, *, asking: bool = False
    ) -> tuple[list[Message], list[Group]]:
        """Return a period's latest posts, or only its questions, and their groups by position."""
        rows = await self._messages.latest(places, id_at(since), MAX_HISTORY, asking=asking)
        texts, codes = [message.text for message, _ in rows], [code for _, code in rows]
        groups = await asyncio.to_thread(find_groups, texts, codes, self._dimensions, MIN_SCORE)

        def worth_a_look() -> list[Group]:
            return [g for g in groups if asking or _fingerprint_of(texts[g.members[0][0]]).weight]

        return [message for message, _ in rows], await asyncio.to_thread(worth_a_look)

    async def history(self, places: Sequence[Place], since: float) -> list[Message]:
        return [m for m, _ in await self._messages.latest(places, id_at(since), MAX_HISTORY)]

    async def replay(
        self, guild_id: int, sightings: Sequence[Sighting], places: Sequence[Place], now: float
    ) -> list[PastCase]:
        server = _Server(LongPosts(self._messages, guild_id))
        await self._recall(guild_id, server, now)
        server.watch.raids = []
        return await replay(sightings, server.watch, server.long_posts, {p.id for p in places})

    def _server(self, guild_id: int) -> _Server:
        if guild_id not in self._servers:
            self._servers[guild_id] = _Server(LongPosts(self._messages, guild_id))
        return self._servers[guild_id]

    async def _recall(self, guild_id: int, server: _Server, now: float) -> None:
        """Load the verdicts, and the cases that can still grow."""
        remembered = await self._cases.remembered(guild_id, now, now - GROWS_FOR)
        cleared = await self._cases.cleared(guild_id)
        watch = server.watch

        def recall() -> None:
            known = {raid.case_id: raid for raid in watch.raids}
            watch.raids = [
                known.get(case.id) or Raid(case.kind, case.last_at, [_shape(text, marks)], case.id)
                for case, text, marks in reversed(remembered)
                if not case.verdict
            ]
            watch.spam = [_shape(text, marks) for case, text, marks in remembered if case.verdict]
            watch.cleared = [_shape(text, marks) for text, marks in cleared]

        await asyncio.to_thread(recall)
        server.loaded = True

    async def _file(self, guild_id: int, finding: Finding, original: Message | None = None) -> None:
        raid, sightings = finding

        text, has_evidence = await self._cases.text(raid.case_id or 0)
        unforwarded = (each for each in sightings if not each.forwarded)
        keepable = (each for each in unforwarded if self._opt_outs.allow(each.message))
        first = original or next(keepable, sightings[0]).message
        model = text or first.text
        described = await asyncio.to_thread(lambda: [_describe(each, model) for each in sightings])
        keys = {key for sample in raid.samples for key in sample.keys}
        marks = StoredHashes(keys, {hook for sample in raid.samples for hook in sample.link_hashes})
        # Deletions and opt-outs take this lock too, so what is checked here still holds.
        async with self._database.write() as session:
            messages = [sighting.message for sighting in sightings]
            storable_ids = await opt_outs.storable_messages(session, [first, *messages])
            copies = []
            if original and original.id in storable_ids:
                copies.append(NewCopy(original, Change(0), "", is_original=True))
            # A repost may be an honest one, so its text is not kept until a moderator acts.
            needs_evidence = not has_evidence and raid.kind != "repost"
            for sighting, copy in zip(sightings, described, strict=True):
                is_there = not self._freshness.is_gone(copy.message)
                keep = is_there and copy.message.id in storable_ids and not sighting.forwarded
                is_evidence = needs_evidence and keep and bool(copy.message.text)
                needs_evidence &= not is_evidence
                copies.append(
                    copy._replace(added=copy.added if keep else "", is_evidence=is_evidence)
                )
            if copies := [copy for copy in copies if not self._freshness.is_gone(copy.message)]:
                case_id = raid.case_id or await self._cases.open(session, guild_id, raid.kind)
                await self._cases.add(session, case_id, copies, marks, raid.last_at)
        if copies:
            raid.case_id = case_id


def _describe(sighting: Sighting, model: str) -> NewCopy:
    message = replace(sighting.message, text=storable(sighting.message.text))
    added = isolated(differences.added_words, "")(message.text, model)
    changes = isolated(differences.changes, Change(0))(sighting, model)
    return NewCopy(message, changes, added)


def _fingerprint_of(text: str) -> Fingerprint:
    return isolated(fingerprint_of, _NO_SHAPE)(text)


def _shape(text: str, marks: StoredHashes) -> Fingerprint:
    return Fingerprint(_fingerprint_of(text).grams, frozenset(marks.keys), frozenset(marks.hooks))
