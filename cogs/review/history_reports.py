"""Look back over stored posts: their groups, and the cases that they would have raised."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from s2v.records.case import Level
from s2v.records.message import Message, Place
from s2v.review.replay import PastCase
from s2v.review.service import MAX_HISTORY, ReviewService
from s2v.search.groups import Group
from s2v.store.tables.places import Places
from s2v.store.tables.settings import Settings
from s2v_cogs import clock
from s2v_cogs.access import coverage
from s2v_cogs.access.search_access import AccessProver
from s2v_cogs.ingest.recheck import Rechecker
from s2v_cogs.posts.quotes import Quotes
from s2v_cogs.refusal import Refusal
from s2v_cogs.review import history_results, past_actions, sensitivity
from s2v_cogs.review.history_results import Cluster, ClusterPost
from s2v_cogs.review.past_cases import past_cases
from s2v_cogs.ui.rate_limits import Reporting
from s2v_cogs.ui.reply import Reply


class _Rechecked(NamedTuple):
    """The clusters that may still be shown, largest first."""

    clusters: list[Cluster]
    lost_posts: bool
    """Some posts have changed, gone, or been closed to the readers since they were read."""


@dataclass(frozen=True)
class HistoryReports:
    """Carries out `/s2v review groups` and `/s2v review replay`."""

    places: Places
    settings: Settings
    review: ReviewService
    prover: AccessProver
    rechecker: Rechecker
    quotes: Quotes
    reporting: Reporting

    async def groups(self, reply: Reply, within: coverage.Target | None, days: int) -> None:
        with self.reporting.alone(reply.guild.id):
            readable = await self._readable_places(reply)
            places = [place for place in readable if coverage.contains(within, place)]
            posts, groups = await self.review.groups(places, _days_ago(days))
            found = [_cluster_of_group(group, posts) for group in groups]
            rechecked = await self._recheck(reply, found, fewest_posts=2)
            notes = _notes(reply, "groups_found", rechecked, len(posts), days)
            await history_results.show(self.quotes, reply, rechecked.clusters, notes, "groups")

    async def replay(self, reply: Reply, days: int, level: Level | None) -> None:
        """Replay the watched places, at `level` if it is given and else each at its own."""
        guild = reply.guild
        with self.reporting.alone(guild.id):
            levels: dict[Place, Level] = {}
            for place in await self._readable_places(reply):
                own_level = sensitivity.level_of(self.settings, guild, place)
                if own_level != "off":
                    levels[place] = level or own_level
            posts = await self.review.history(list(levels), _days_ago(days))
            cases = await past_cases(self.review, self.settings, guild, posts, levels)
            cases.sort(key=lambda case: len(case.copies), reverse=True)
            found = [_cluster_of_case(reply, case) for case in cases]
            rechecked = await self._recheck(reply, found, fewest_posts=1)
            notes = _notes(reply, "replay_found", rechecked, len(posts), days)
            kinds = Counter(cluster.label for cluster in rechecked.clusters)
            notes += [f"{kind}: {count}." for kind, count in kinds.most_common()]
            shown_ids = {post.message.id for each in rechecked.clusters for post in each.posts}
            notes += past_actions.notes(reply, cases, shown_ids, self.settings.automation(guild.id))
            await history_results.show(self.quotes, reply, rechecked.clusters, notes, "replay")

    async def _readable_places(self, reply: Reply) -> list[Place]:
        places = await self.places.of_guild(reply.guild.id)
        if not places:
            raise Refusal("not_indexed")
        access = await self.prover.for_audience(reply.audience)
        access_channel_ids = await access.check_all()
        return [place for place in places if place.access_channel_id in access_channel_ids]

    async def _recheck(
        self, reply: Reply, found: Sequence[Cluster], fewest_posts: int
    ) -> _Rechecked:
        messages = [post.message for cluster in found for post in cluster.posts]
        unchanged = await self.rechecker.unchanged(messages)
        places = set(await self._readable_places(reply))  # access may have changed while this ran
        kept_ids = {message.id for message in unchanged if message.place in places}
        clusters = []
        for cluster in found:
            posts = [post for post in cluster.posts if post.message.id in kept_ids]
            if len(posts) >= fewest_posts:
                clusters.append(Cluster(cluster.label, posts))
        clusters.sort(key=lambda cluster: len(cluster.posts), reverse=True)
        return _Rechecked(clusters, lost_posts=len(kept_ids) < len(messages))


def _days_ago(days: int) -> float:
    return clock.now() - timedelta(days=days).total_seconds()


def _cluster_of_group(group: Group, posts: Sequence[Message]) -> Cluster:
    """Label a group with the others' mean score against its first member."""
    scores = [member.score for member in group.members[1:]]
    return Cluster(
        label=f"{sum(scores) / len(scores):.0%}",
        posts=[ClusterPost(posts[each.position], round(each.score, 2)) for each in group.members],
    )


def _cluster_of_case(reply: Reply, case: PastCase) -> Cluster:
    kind = reply.say(f"kind_{case.kind}")
    reachable_ids = past_actions.reachable_ids(case)
    posts = [ClusterPost(copy, kind, is_automatic=copy.id in reachable_ids) for copy in case.copies]
    return Cluster(label=kind, posts=posts)


def _notes(
    reply: Reply, found_key: str, rechecked: _Rechecked, posts_read: int, days: int
) -> list[str]:
    notes = [reply.say(found_key, count=len(rechecked.clusters), posts=posts_read, days=days)]
    if posts_read >= MAX_HISTORY:
        notes.append(reply.say("note_latest", count=posts_read))
    if rechecked.lost_posts:
        notes.append(reply.say("note_changed"))
    return notes
