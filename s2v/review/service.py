"""Review posts for raids and reposts, and file what is found as cases.

Each server has its own raid detector, which runs off the event loop.
"""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from s2v.archive.freshness import Freshness
from s2v.isolation import isolated
from s2v.models.sentence2vec import Sentence2Vec
from s2v.records.case import GROWS_FOR, Case, Change, Reason, Sighting, Verdict
from s2v.records.ids import id_at
from s2v.records.message import Message, Place
from s2v.review import differences
from s2v.review.detector import Finding, Raid, RaidDetector
from s2v.review.fingerprints import MIN_REPOST_GRAMS, Fingerprint, fingerprint_of
from s2v.review.replay import PastCase, replay
from s2v.review.reposts import LongPosts
from s2v.search.groups import MIN_SCORE, Group, find_groups
from s2v.store.backends.database import Database, storable
from s2v.store.tables import Tables, opt_outs
from s2v.store.tables.case_rows import ClearedText, Grounds, NewCopy, RememberedCase, StoredHashes

MAX_HISTORY = 100_000
"""The most posts that are grouped or replayed at once."""
_EMPTY_FINGERPRINT = fingerprint_of("")


@dataclass
class _Server:
    """What review holds in memory for one server."""

    long_posts: LongPosts
    detector: RaidDetector = field(default_factory=RaidDetector)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    has_cases_loaded: bool = False
    """The detector knows the stored verdicts, and the cases that can still grow."""
    erasures_seen: int = 0
    """The archive's count of erasures when the detector last dropped erased posts."""


class GroupedPosts(NamedTuple):
    """Posts, and the groups of similar ones among them."""

    messages: list[Message]
    groups: list[Group]
    """Their members are positions in `messages`."""


class ReviewService:
    """Files posts in cases as they arrive, and looks back over stored ones."""

    def __init__(
        self, database: Database, tables: Tables, freshness: Freshness, model: Sentence2Vec
    ) -> None:
        self._database = database
        self._cases = tables.cases
        self._messages = tables.messages
        self._opt_outs = tables.opt_outs
        self._settings = tables.settings
        self._freshness = freshness
        self._model = model
        self._servers: dict[int, _Server] = {}

    async def observe(self, guild_id: int, sightings: Sequence[Sighting]) -> list[Sighting]:
        """File new and edited posts in cases. Return the long ones, which may be reposts."""
        await self._opt_outs.reload()
        server = self._server(guild_id)
        async with server.lock:
            detector = server.detector
            if not server.has_cases_loaded:
                await self._load_cases(guild_id, server, sightings[0].at)
            if server.erasures_seen != self._freshness.erasures:
                server.erasures_seen = self._freshness.erasures
                detector.drop(detector.waiting_ids(self._freshness.is_gone))

            present = [each for each in sightings if not self._freshness.is_gone(each.message)]
            for finding in await asyncio.to_thread(_detect, detector, present):
                await self._file(guild_id, finding)

            unfiled = [detector.waiting(each.message.id) for each in present]
            return [
                post.sighting
                for post in unfiled
                if post and len(post.fingerprint.grams) >= MIN_REPOST_GRAMS
            ]

    async def repeated_by(self, sighting: Sighting) -> list[Message]:
        """Return the stored posts that a long one repeats, latest first."""
        server = self._server(sighting.message.place.guild_id)
        post = server.detector.waiting(sighting.message.id)
        if not post:
            return []
        await server.long_posts.catch_up(sighting.at)
        return await server.long_posts.repeated_by(post)

    async def file_repost(self, sighting: Sighting, original: Message) -> None:
        """Open a case for a post that repeats an earlier one."""
        guild_id = original.place.guild_id
        server = self._server(guild_id)
        async with server.lock:
            finding = await asyncio.to_thread(server.detector.file_repost, sighting.message.id)
            if finding:
                await self._file(guild_id, finding, original)

    async def judge(self, case: Case, verdict: Verdict | None, by: int | None, now: float) -> None:
        """Give a verdict, or take one back. Later posts are held against it at once."""
        server = self._server(case.guild_id)
        async with server.lock:
            await self._cases.judge(case, verdict, by, now)
            await self._load_cases(case.guild_id, server, now)
        await self._database.wipe()

    async def tidy(self, now: float) -> None:
        """Let go of whatever has had its time in memory."""
        for guild_id, server in list(self._servers.items()):
            async with server.lock:
                server.detector.expire(now)
                server.detector.spam = ()
                server.detector.cleared = ()
                server.has_cases_loaded = False
                if guild_id not in self._settings.logs:
                    self.close(guild_id)

    def close(self, guild_id: int) -> None:
        """Drop all that is held in memory for a server."""
        self._servers.pop(guild_id, None)

    def reread(self) -> None:
        """Drop what was worked out from stored texts, after another process erased some."""
        for guild_id, server in self._servers.items():
            server.long_posts = LongPosts(self._messages, guild_id)
            server.has_cases_loaded = False

    def erased(self, guild_id: int, seqs: Collection[int]) -> None:
        """Stop looking for reposts of messages that have left the store."""
        if server := self._servers.get(guild_id):
            server.long_posts.remove(seqs)

    async def groups(self, places: Sequence[Place], since: float) -> GroupedPosts:
        """Group a period's latest posts by similarity."""
        rows = await self._messages.latest(places, id_at(since), MAX_HISTORY)
        messages = [row.message for row in rows]
        texts = [message.text for message in messages]
        codes = [row.code for row in rows]
        groups = await asyncio.to_thread(find_groups, texts, codes, self._model, MIN_SCORE)
        groups = await asyncio.to_thread(_worth_reviewing, groups, texts)
        return GroupedPosts(messages, groups)

    async def history(self, places: Sequence[Place], since: float) -> list[Message]:
        """Return a period's latest posts, earliest first."""
        rows = await self._messages.latest(places, id_at(since), MAX_HISTORY)
        return [row.message for row in rows]

    async def replay(
        self, guild_id: int, sightings: Sequence[Sighting], places: Sequence[Place], now: float
    ) -> list[PastCase]:
        """Return the cases that past posts would have raised, given the verdicts. Store none."""
        server = _Server(LongPosts(self._messages, guild_id))
        await self._load_cases(guild_id, server, now)
        server.detector.raids = []
        place_ids = {place.id for place in places}
        return await replay(sightings, server.detector, server.long_posts, place_ids)

    def _server(self, guild_id: int) -> _Server:
        if guild_id not in self._servers:
            self._servers[guild_id] = _Server(LongPosts(self._messages, guild_id))
        return self._servers[guild_id]

    async def _load_cases(self, guild_id: int, server: _Server, now: float) -> None:
        """Load the verdicts, and the cases that can still grow."""
        remembered = await self._cases.remembered(guild_id, now, now - GROWS_FOR)
        cleared = await self._cases.cleared(guild_id)
        await asyncio.to_thread(_teach, server.detector, remembered, cleared)
        server.has_cases_loaded = True

    async def _file(self, guild_id: int, finding: Finding, original: Message | None = None) -> None:
        """Store a raid's new copies in its case, which is opened if it has none."""
        raid, sightings = finding
        case_text, has_evidence = await self._cases.text(raid.case_id or 0)
        first = original or self._first_storable(sightings)
        described = await asyncio.to_thread(_describe_all, sightings, case_text or first.text)
        # A repost may be an honest one, so its text is not kept until a moderator acts.
        needs_evidence = not has_evidence and raid.kind != "repost"
        hashes = _hashes_of(raid)

        # Deletions and opt-outs take this lock too, so what is checked here still holds.
        async with self._database.write() as session:
            messages = [first] + [sighting.message for sighting in sightings]
            storable_ids = await opt_outs.storable_messages(session, messages)
            copies = []
            if original and original.id in storable_ids and not self._freshness.is_gone(original):
                copies.append(NewCopy(original, Change(0), added="", is_original=True))
            for sighting, copy in zip(sightings, described, strict=True):
                if self._freshness.is_gone(copy.message):
                    continue
                if sighting.forwarded or copy.message.id not in storable_ids:
                    copies.append(copy._replace(added=""))
                elif needs_evidence and copy.message.text:
                    copies.append(copy._replace(is_evidence=True))
                    needs_evidence = False
                else:
                    copies.append(copy)
            if not copies:
                return
            case_id = raid.case_id or await self._cases.open(session, guild_id, raid.kind)
            await self._cases.add(
                session, case_id, copies, hashes, Grounds(Reason(0), False), raid.last_at
            )
        raid.case_id = case_id  # only once it is committed

    def _first_storable(self, sightings: Sequence[Sighting]) -> Message:
        """Return the first post whose words may be kept, or else the very first."""
        for sighting in sightings:
            if not sighting.forwarded and self._opt_outs.allow(sighting.message):
                return sighting.message
        return sightings[0].message


def _detect(detector: RaidDetector, sightings: Sequence[Sighting]) -> list[Finding]:
    """Show posts to a detector, and return one finding for each raid that they began or grew."""
    observe = isolated(detector.observe, None)
    copies_by_raid: dict[Raid, list[Sighting]] = defaultdict(list)
    for sighting in sightings:
        if finding := observe(sighting):
            copies_by_raid[finding.raid] += finding.copies
    return [Finding(raid, copies) for raid, copies in copies_by_raid.items()]


def _teach(
    detector: RaidDetector, remembered: Sequence[RememberedCase], cleared: Sequence[ClearedText]
) -> None:
    """Give a detector the stored cases. A raid that it already follows keeps its samples."""
    followed = {raid.case_id: raid for raid in detector.raids}
    raids = []
    spam = []
    for case, text, hashes in remembered:
        if case.verdict == "spam":
            spam.append(_stored_fingerprint(text, hashes))
        elif case.id in followed:
            raids.append(followed[case.id])
        else:
            samples = [_stored_fingerprint(text, hashes)]
            raids.append(Raid(case.kind, case.last_at, samples, case.id))
    raids.reverse()  # the store gives the latest first
    detector.raids = raids
    detector.spam = spam
    detector.cleared = [_stored_fingerprint(text, hashes) for text, hashes in cleared]


def _worth_reviewing(groups: Sequence[Group], texts: Sequence[str]) -> list[Group]:
    """Leave out the groups whose best text is too slight to be spam, such as a greeting."""
    return [group for group in groups if _fingerprint_of(texts[group.members[0].position]).weight]


def _describe_all(sightings: Sequence[Sighting], case_text: str) -> list[NewCopy]:
    """Work out how each post differs from its case's text."""
    added_words = isolated(differences.added_words, "")
    changes = isolated(differences.changes, Change(0))
    copies = []
    for sighting in sightings:
        message = replace(sighting.message, text=storable(sighting.message.text))
        added = added_words(message.text, case_text)
        copies.append(NewCopy(message, changes(sighting, case_text), added))
    return copies


def _hashes_of(raid: Raid) -> StoredHashes:
    return StoredHashes(
        keys={key for sample in raid.samples for key in sample.keys},
        link_hashes={link for sample in raid.samples for link in sample.link_hashes},
    )


def _fingerprint_of(text: str) -> Fingerprint:
    return isolated(fingerprint_of, _EMPTY_FINGERPRINT)(text)


def _stored_fingerprint(text: str, hashes: StoredHashes) -> Fingerprint:
    """Rebuild a case's fingerprint from its hashes and whatever is left of its text."""
    return Fingerprint(
        grams=_fingerprint_of(text).grams,
        keys=frozenset(hashes.keys),
        link_hashes=frozenset(hashes.link_hashes),
    )
