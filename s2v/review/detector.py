"""Decide, post by post, when one server's copies make a case. Nothing here is stored."""

from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from statistics import median_high
from typing import NamedTuple

import numpy as np

from s2v.records.case import GROWS_FOR, WINDOW, Kind, Level, Sighting
from s2v.records.message import Message
from s2v.review.fingerprints import LURE, Fingerprint, Weight, fingerprint_of, likeness

MAX_POSTS, _MAX_GRAMS, _MAX_RAIDS = 5000, 500_000, 200
_SAMPLES = 12

_ACCOUNTS = {Weight.STRONG: 3, Weight.FAIR: 4, Weight.SLIGHT: 12}
_CHANNELS = {Weight.STRONG: 3, Weight.FAIR: 3, Weight.SLIGHT: 6}
_EXTRA: dict[Level, int] = {"low": 2, "normal": 0, "high": -1}
_ALIKE: dict[Level, float] = {"low": 0.7, "normal": 0.6, "high": 0.55}
_TO_JOIN = -0.05
"""Once there is a case, a further copy is likelier than a chance resemblance."""
_BURST = 60
"""Seconds. Links that have nothing else in common are a raid only when they come this fast."""


class Post(NamedTuple):
    sighting: Sighting
    shape: Fingerprint


@dataclass(eq=False)
class Raid:
    """A case that can still grow."""

    kind: Kind
    last_at: float
    samples: list[Fingerprint] = field(default_factory=list)
    case_id: int | None = None


class Finding(NamedTuple):
    raid: Raid
    copies: list[Sighting]
    """Those that are new to it, earliest first."""


class RaidDetector:
    def __init__(self) -> None:
        self.raids: list[Raid] = []
        self.spam: Sequence[Fingerprint] = ()
        self.cleared: Sequence[Fingerprint] = ()
        """What moderators said is not spam."""
        self._posts: OrderedDict[int, Post] = OrderedDict()
        self._grams = 0
        self._filed: OrderedDict[tuple[int, frozenset[int]], float] = OrderedDict()
        """When each post, as it then read, went into a case."""
        self._talking: OrderedDict[int, float] = OrderedDict()

    def observe(self, sighting: Sighting) -> Finding | None:
        """Take in a new or edited post, and return the case that it starts or joins."""
        self.expire(sighting.at)
        message = sighting.message
        post = self._read(sighting)
        self._take(message.id)
        is_filed = (message.id, post.shape.keys) in self._filed
        if not post.shape.weight or is_filed or self._is_excused(post):
            return None
        alike = _alike(post)
        if raid := self._raid_of([post], alike + _TO_JOIN):
            return self._file(raid, [*self._near(post, alike), post])
        if likeness(post.shape, self.spam).max(initial=0) >= _ALIKE[sighting.level]:
            return self._file(Raid("spam", sighting.at), [*self._near(post, alike), post])

        near = self._near(post, alike)
        # Two copies that are each altered are less alike than either is to a plain one.
        bridges = near[-2:] if post.shape.hooks or post.shape.weight == Weight.STRONG else []
        further = [each for other in bridges for each in self._near(other, alike)]
        posts = list({p.sighting.message.id: p for p in [*near, *further, post]}.values())
        if kind := _kind(post, posts):
            raid = self._raid_of(posts, alike + 3 * _TO_JOIN) or self._raid_of_links(post)
            return self._file(raid or Raid(kind, sighting.at), posts)
        self._posts[message.id] = post
        self._grams += len(post.shape.grams)
        while len(self._posts) > MAX_POSTS or self._grams > _MAX_GRAMS:
            self._take(next(iter(self._posts)))
        return None

    def waiting(self, message_id: int) -> Post | None:
        """Return a recent post that is neither excused nor in a case."""
        return self._posts.get(message_id)

    def file_repost(self, message_id: int) -> Finding | None:
        if not (post := self.waiting(message_id)):
            return None
        near = self._near(post, _alike(post))
        return self._file(Raid("repost", post.sighting.at), near)

    def expire(self, now: float) -> None:
        while self._posts and next(iter(self._posts.values())).sighting.at < now - WINDOW:
            self._take(next(iter(self._posts)))
        for times in (self._filed, self._talking):
            while times and (next(iter(times.values())) < now - WINDOW or len(times) > MAX_POSTS):
                times.popitem(last=False)
        self.raids = [raid for raid in self.raids[-_MAX_RAIDS:] if raid.last_at >= now - GROWS_FOR]

    def drop(self, message_ids: Iterable[int]) -> None:
        for message_id in message_ids:
            self._take(message_id)

    def recent(self, test: Callable[[Message], bool]) -> list[int]:
        return [id for id, post in self._posts.items() if test(post.sighting.message)]

    def _read(self, sighting: Sighting) -> Post:
        """Stray links match each other in a burst, unless their author was in the conversation."""
        message = sighting.message
        shape = fingerprint_of(message.text, sighting.attachments)
        if not shape.hooks:
            self._talking[message.author_id] = sighting.at
            self._talking.move_to_end(message.author_id)
        elif shape.stray and message.author_id not in self._talking:
            burst = int(sighting.at // _BURST)
            shape = replace(shape, keys=shape.keys | {burst, burst + 1})
        return Post(sighting, shape)

    def _take(self, message_id: int) -> None:
        if post := self._posts.pop(message_id, None):
            self._grams -= len(post.shape.grams)

    def _near(self, post: Post, alike: float) -> list[Post]:
        posts = list(self._posts.values())
        scores = likeness(post.shape, [each.shape for each in posts])
        return [posts[row] for row in np.flatnonzero(scores >= alike)]

    def _is_excused(self, post: Post) -> bool:
        shape, alike = post.shape, _alike(post)
        # A cleared text excuses no copy that adds a link or a lure to it.
        cleared = [each for each in self.cleared if shape.hooks <= each.hooks]
        if likeness(shape, cleared).max(initial=0) >= alike + _TO_JOIN:
            return True
        if not shape.quotes:
            return False
        # Someone who quotes spam to warn of it is no raider.
        known = [s for raid in self.raids for s in raid.samples]
        known += [*self.spam, *(each.shape for each in self._posts.values())]
        return bool(likeness(shape, [s for s in known if not s.quotes]).max(initial=0) >= alike)

    def _raid_of(self, posts: Sequence[Post], alike: float) -> Raid | None:
        owners = [raid for raid in self.raids for _ in raid.samples]
        if not owners:
            return None
        samples = [sample for raid in self.raids for sample in raid.samples]
        scores = np.max([likeness(post.shape, samples) for post in posts], axis=0)
        return owners[scores.argmax()] if scores.max() >= alike else None

    def _raid_of_links(self, post: Post) -> Raid | None:
        """Two bursts of bare links at once are one raid that changed its link."""
        recent = (raid for raid in self.raids if raid.last_at >= post.sighting.at - 2 * _BURST)
        return next((r for r in recent if post.shape.bare and r.samples[0].bare), None)

    def _file(self, raid: Raid, posts: Sequence[Post]) -> Finding:
        if raid not in self.raids:
            self.raids.append(raid)
        posts = sorted(posts, key=lambda post: post.sighting.at)
        for sighting, shape in posts:
            self._take(sighting.message.id)
            self._filed[sighting.message.id, shape.keys] = sighting.at
            raid.last_at = max(raid.last_at, sighting.at)
            if not any(shape.keys == sample.keys for sample in raid.samples):
                # The first copies anchor the case, and the latest let it follow a drifting text.
                raid.samples.append(shape)
                del raid.samples[_SAMPLES // 2 : -_SAMPLES // 2]
        return Finding(raid, [post.sighting for post in posts])


def _alike(post: Post) -> float:
    """Return how alike a copy must be: less so for an advert, or where there is more to share."""
    easing = 0.15 if post.shape.hooks else np.interp(len(post.shape.grams), (30, 60), (-0.05, 0.1))
    return _ALIKE[post.sighting.level] - float(easing)


def _kind(post: Post, posts: Sequence[Post]) -> Kind | None:
    weight = median_high(each.shape.weight for each in posts)
    copies, extra = [each.sighting.message for each in posts], _EXTRA[post.sighting.level]
    # A helper gives one answer in several of a forum's posts. An advert has no such excuse.
    by_thread = LURE in post.shape.hooks
    voices = {(m.author_id, m.place.id if by_thread else m.place.parent_id) for m in copies}
    channels = Counter(author for author, _ in voices)
    if len(channels) >= _ACCOUNTS[weight] + extra:
        return "accounts"
    if max(channels.values()) >= _CHANNELS[weight] + extra:
        return "channels"
    return "accounts" if len(voices) >= max(_ACCOUNTS[weight], 4) + extra else None
