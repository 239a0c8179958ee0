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
from s2v.records.case import GROWS_FOR, SLOW_WINDOW, WINDOW, Case, Sighting, Standing, Verdict
from s2v.records.ids import id_at, time_of
from s2v.records.message import Message, Place
from s2v.review import familiar
from s2v.review.detector import FiledCopy, Finding, RaidDetector
from s2v.review.filing import CaseFiler, teach
from s2v.review.fingerprints import hash_of
from s2v.review.meanings import Meanings, could_be_reworded
from s2v.review.observations import Observation, is_more_than_chatter
from s2v.review.raid import Raid
from s2v.review.replay import Replayer
from s2v.review.reposts import LongPosts, could_be_repost
from s2v.review.screening import possible_copies
from s2v.review.verdicts import Verdicts
from s2v.search.encode_queue import EncodeQueue
from s2v.search.groups import MIN_SCORE, Group, find_groups
from s2v.store.backends.database import Database
from s2v.store.tables import Tables

MAX_HISTORY = 100_000
"""The most posts that are grouped or replayed at once."""
_MAX_SEARCHED_FOR_REPORT = 10_000
_MAX_LINK_POSTS = 20_000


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
    sites_learned_at: float = 0


class Observed(NamedTuple):
    """What came of a first look at some posts."""

    case_ids: list[int]
    """The cases that were opened or grew."""
    undecided: list[Observation]
    """The posts that need the store to tell whether they are reworded or reposted."""


class GroupedPosts(NamedTuple):
    """Posts, and the groups of similar ones among them."""

    messages: list[Message]
    groups: list[Group]
    """Their members are positions in `messages`."""


class ReviewService:
    """Files posts in cases as they arrive, and looks back over stored ones."""

    def __init__(
        self, database: Database, tables: Tables, freshness: Freshness, encode_queue: EncodeQueue
    ) -> None:
        self._database = database
        self._cases = tables.cases
        self._messages = tables.messages
        self._places = tables.places
        self._opt_outs = tables.opt_outs
        self._settings = tables.settings
        self._freshness = freshness
        self._model = encode_queue.model
        self._meanings = Meanings(tables.messages, encode_queue)
        self._filer = CaseFiler(database, tables.cases, freshness)
        self._servers: dict[int, _Server] = {}

    async def observe(self, guild_id: int, sightings: Sequence[Sighting]) -> Observed:
        """File new and edited posts in cases."""
        server = self._server(guild_id)
        async with server.lock:
            posts = await self._read(guild_id, server, sightings)
            case_ids = await self._file_all(guild_id, server, posts)
            unfiled = [post for post in posts if _is_waiting(server, post)]
        undecided = [post for post in unfiled if could_be_reworded(post) or could_be_repost(post)]
        return Observed(case_ids, undecided)

    async def observe_meanings(self, guild_id: int, posts: Sequence[Observation]) -> list[int]:
        """File the undecided posts that reword others, and return the ids of their cases."""
        server = self._server(guild_id)
        adverts = [post for post in posts if could_be_reworded(post) and _is_waiting(server, post)]
        with_vectors = await self._meanings.added_to(adverts)
        async with server.lock:
            pairs = zip(adverts, with_vectors, strict=True)
            unfiled = [with_vector for advert, with_vector in pairs if _is_waiting(server, advert)]
            return await self._file_all(guild_id, server, unfiled)

    async def repeated_by(self, sighting: Sighting) -> list[Message]:
        """Return the stored posts that an undecided one repeats, latest first."""
        server = self._server(sighting.message.place.guild_id)
        post = server.detector.waiting.get(sighting.message.id)
        if not post or not could_be_repost(post):
            return []
        await server.long_posts.catch_up(sighting.at)
        return await server.long_posts.repeated_by(post.sighting)

    async def file_repost(self, sighting: Sighting, original: Message) -> None:
        """Open a case for a post that repeats an earlier one."""
        guild_id = original.place.guild_id
        server = self._server(guild_id)
        async with server.lock:
            if post := server.detector.waiting.get(sighting.message.id):
                finding = await asyncio.to_thread(server.detector.file_alone, post, "repost", [])
                await self._filer.file(guild_id, finding, original)

    async def report(self, sighting: Sighting, places: Sequence[Place], now: float) -> int | None:
        """Open a case for a reported post, with its copies of the last day in some places.

        Return the case's id, or that of the case that the post is in already. None if it is gone.
        """
        message = sighting.message
        server = self._server(message.place.guild_id)
        posts = await self._messages.latest_posts(
            places, id_at(now - SLOW_WINDOW), _MAX_SEARCHED_FOR_REPORT
        )
        async with server.lock:
            filed = await self._cases.cases_of([message.id] + [post.id for post in posts])
            if message.id in filed:
                return filed[message.id]
            # Who wrote a stored post isn't known, so it takes more for that to count as a copy.
            stored = [
                Sighting(post, time_of(post.id), sighting.level, Standing.REGULAR)
                for post in posts
                if post.id not in filed
            ]
            reported = await self._read(message.place.guild_id, server, [replace(sighting, at=now)])
            if not reported:
                return None
            stored = await asyncio.to_thread(possible_copies, stored, reported[0].fingerprint)
            others = await asyncio.to_thread(server.detector.read, stored)
            finding = await asyncio.to_thread(
                server.detector.file_alone, reported[0], "report", others
            )
            await self._filer.file(message.place.guild_id, finding)
        return finding.raid.case_id

    async def judge(self, case: Case, verdict: Verdict | None, by: int | None, now: float) -> None:
        """Give a verdict, or take one back. Later posts are held against it at once."""
        server = self._server(case.guild_id)
        async with server.lock:
            await self._cases.judge(case, verdict, by, now)
            await self._load_cases(case.guild_id, server, now)
        await self._database.wipe()

    async def tidy(self, now: float) -> None:
        """Let go of whatever has had its time in memory."""

        def must_go(sighting: Sighting) -> bool:
            has_opted_out = not self._opt_outs.allow(sighting.message)
            is_overdue = has_opted_out and now - sighting.at > WINDOW
            return is_overdue or self._freshness.is_gone(sighting.message)

        for guild_id, server in list(self._servers.items()):
            async with server.lock:
                detector = server.detector
                detector.expire(now)
                detector.waiting.drop_where(must_go)
                # A raid that has paused is known from then on only by what its case stores.
                detector.raids = [raid for raid in detector.raids if now - raid.last_at <= WINDOW]
                detector.verdicts = Verdicts()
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
        return await self._messages.latest_posts(places, id_at(since), MAX_HISTORY)

    async def replayer(self, guild_id: int, places: Sequence[Place], now: float) -> Replayer:
        """Prepare to find the cases that past posts would have raised, given today's verdicts."""
        server = _Server(LongPosts(self._messages, guild_id))
        await self._load_cases(guild_id, server, now)
        await self._learn_sites(guild_id, server, now)
        return Replayer(
            verdicts=server.detector.verdicts,
            familiar=server.detector.familiar,
            long_posts=server.long_posts,
            meanings=self._meanings,
            place_ids={place.id for place in places},
        )

    def _server(self, guild_id: int) -> _Server:
        if guild_id not in self._servers:
            self._servers[guild_id] = _Server(LongPosts(self._messages, guild_id))
        return self._servers[guild_id]

    async def _read(
        self, guild_id: int, server: _Server, sightings: Sequence[Sighting]
    ) -> list[Observation]:
        """Bring a server's detector up to date, and have it read the posts that are still there."""
        now = sightings[0].at
        await self._opt_outs.reload()
        if not server.has_cases_loaded:
            await self._load_cases(guild_id, server, now)
        await self._learn_sites(guild_id, server, now)
        if server.erasures_seen != self._freshness.erasures:
            server.erasures_seen = self._freshness.erasures
            server.detector.waiting.drop_where(lambda each: self._freshness.is_gone(each.message))
        present = [
            replace(each, is_private=each.forwarded or not self._opt_outs.allow(each.message))
            for each in sightings
            if not self._freshness.is_gone(each.message)
        ]
        return await asyncio.to_thread(server.detector.read, present)

    async def _load_cases(self, guild_id: int, server: _Server, now: float) -> None:
        """Load the verdicts, and the cases that can still grow."""
        remembered = await self._cases.remembered(guild_id, now, now - GROWS_FOR)
        cleared = await self._cases.cleared(guild_id)
        await asyncio.to_thread(teach, server.detector, remembered, cleared, now)
        server.has_cases_loaded = True

    async def _learn_sites(self, guild_id: int, server: _Server, now: float) -> None:
        """Take over the allowed domains, and once a day read which sites are familiar."""
        sites = server.detector.familiar
        allowed = self._settings.allowed_domains.get(guild_id, ())
        sites.allowed = {hash_of(domain) for domain in allowed}
        if now - server.sites_learned_at < SLOW_WINDOW:
            return
        places = await self._places.of_guild(guild_id)
        after_id = id_at(now - familiar.LOOKS_BACK)
        linking = await self._messages.with_links(places, after_id, _MAX_LINK_POSTS)
        sites.in_history = await asyncio.to_thread(familiar.sites_in_history, linking)
        server.sites_learned_at = now

    async def _file_all(
        self, guild_id: int, server: _Server, posts: Sequence[Observation]
    ) -> list[int]:
        """Show posts to a server's detector, and return the cases that they opened or grew."""
        findings = await asyncio.to_thread(_detect, server.detector, posts)
        for finding in findings:
            await self._filer.file(guild_id, finding)
        return [finding.raid.case_id for finding in findings if finding.raid.case_id]


def _is_waiting(server: _Server, post: Observation) -> bool:
    """Whether a post has not gone into a case, or been edited, since it was read."""
    return server.detector.waiting.get(post.sighting.message.id) is post


def _detect(detector: RaidDetector, posts: Sequence[Observation]) -> list[Finding]:
    """Show posts to a detector, and return one finding for each raid that they began or grew."""
    observe = isolated(detector.observe, None)
    copies_by_raid: dict[Raid, list[FiledCopy]] = defaultdict(list)
    for post in posts:
        if finding := observe(post):
            copies_by_raid[finding.raid] += finding.copies
    return [Finding(raid, copies) for raid, copies in copies_by_raid.items()]


def _worth_reviewing(groups: Sequence[Group], texts: Sequence[str]) -> list[Group]:
    """Leave out the groups whose best text is too slight to be spam, such as a greeting."""
    is_worth = isolated(is_more_than_chatter, False)
    return [group for group in groups if is_worth(texts[group.members[0].position])]
