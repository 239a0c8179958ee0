"""Decide, message by message, when one server's copies make a case. Nothing here is stored."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from statistics import median_high
from typing import Any, NamedTuple

import numpy as np

from s2v.records.case import GROWS_FOR, WINDOW, Kind, Sighting
from s2v.records.message import Message
from s2v.review.fingerprints import LURE_HASH, Fingerprint, Weight, fingerprint_of, likeness
from s2v.review.thresholds import BASE_LIKENESS, min_copy_likeness, raid_kind

# These bound one server's memory, however hard it is flooded.
MAX_RECENT_MESSAGES = 5000
_MAX_WAITING_GRAMS = 500_000
_MAX_RAIDS = 200

_FIRST_SAMPLES = 6
_LATEST_SAMPLES = 6
_BRIDGE_COPIES = 2
"""How many of a message's latest copies are searched for copies of their own."""
_JOIN_EASING = 0.05
"""Once there is a case, a further copy is likelier than a chance resemblance."""
_MERGE_EASING = 3 * _JOIN_EASING
"""A second raid that resembles an open case is likelier still to be part of it."""
_BURST_SECONDS = 60
"""Links that have nothing else in common are a raid only when they come this fast."""


class Observation(NamedTuple):
    """A member's message as it was seen, with its fingerprint."""

    sighting: Sighting
    fingerprint: Fingerprint


@dataclass(eq=False)
class Raid:
    """A case that can still grow."""

    kind: Kind
    last_at: float
    samples: list[Fingerprint] = field(default_factory=list)
    """A few of its distinct copies, which new messages are compared with."""
    case_id: int | None = None

    def add_sample(self, fingerprint: Fingerprint) -> None:
        """Keep a copy to compare later ones with, unless the same one is kept already."""
        if any(fingerprint.keys == sample.keys for sample in self.samples):
            return
        self.samples.append(fingerprint)
        # The first copies anchor the case, and the latest let it follow a drifting text.
        del self.samples[_FIRST_SAMPLES:-_LATEST_SAMPLES]


class Finding(NamedTuple):
    """A raid that has just begun or grown."""

    raid: Raid
    copies: list[Sighting]
    """Those that are new to it, earliest first."""


class _Version(NamedTuple):
    """A message as it read at one time. An edit to its words makes another version."""

    message_id: int
    keys: frozenset[int]


class RaidDetector:
    """Compares each of a server's messages with the recent ones, and gathers copies into raids.

    A message that starts or joins no raid waits in memory for a while, in case copies follow.
    """

    def __init__(self) -> None:
        self.raids: list[Raid] = []
        self.spam: Sequence[Fingerprint] = ()
        """What moderators said is spam."""
        self.cleared: Sequence[Fingerprint] = ()
        """What moderators said is not spam."""
        self._waiting: OrderedDict[int, Observation] = OrderedDict()
        """By message id, earliest first."""
        self._waiting_grams = 0
        self._filed_at: OrderedDict[_Version, float] = OrderedDict()
        """When each version of a message went into a case."""
        self._chatted_at: OrderedDict[int, float] = OrderedDict()
        """When each author last wrote something without a link or a lure."""

    def observe(self, sighting: Sighting) -> Finding | None:
        """Take in a new or edited message, and return the case that it starts or joins."""
        self.expire(sighting.at)
        fingerprint = self._fingerprint(sighting)
        self._stop_waiting(sighting.message.id)
        if fingerprint.weight == Weight.NONE:
            return None
        if _Version(sighting.message.id, fingerprint.keys) in self._filed_at:
            return None
        min_likeness = min_copy_likeness(fingerprint, sighting.level)
        if self._is_cleared(fingerprint, min_likeness):
            return None
        if self._is_warning(fingerprint, min_likeness):
            return None

        new = Observation(sighting, fingerprint)
        earlier = self._waiting_copies(fingerprint, min_likeness)
        if raid := self._nearest_raid([new], min_likeness - _JOIN_EASING):
            return self._file(raid, [*earlier, new])
        if _resembles_any(fingerprint, self.spam, BASE_LIKENESS[sighting.level]):
            return self._file(Raid("spam", sighting.at), [*earlier, new])

        copies = self._with_indirect_copies(new, earlier, min_likeness)
        if kind := _kind_of(new, copies):
            raid = self._nearest_raid(copies, min_likeness - _MERGE_EASING)
            raid = raid or self._ongoing_link_raid(new)
            return self._file(raid or Raid(kind, sighting.at), copies)
        self._start_waiting(new)
        return None

    def waiting(self, message_id: int) -> Observation | None:
        """Return a recent message that is neither excused nor in a case."""
        return self._waiting.get(message_id)

    def waiting_ids(self, test: Callable[[Message], bool]) -> list[int]:
        """Return the ids of the waiting messages that pass a test."""
        return [
            message_id
            for message_id, observation in self._waiting.items()
            if test(observation.sighting.message)
        ]

    def file_repost(self, message_id: int) -> Finding | None:
        """Open a case for a waiting message that repeats an old one, with its waiting copies."""
        observation = self.waiting(message_id)
        if observation is None:
            return None
        sighting, fingerprint = observation
        copies = self._waiting_copies(fingerprint, min_copy_likeness(fingerprint, sighting.level))
        return self._file(Raid("repost", sighting.at), copies)

    def drop(self, message_ids: Iterable[int]) -> None:
        """Forget waiting messages, so that they can't become part of a case."""
        for message_id in message_ids:
            self._stop_waiting(message_id)

    def expire(self, now: float) -> None:
        """Forget the messages that are too old to compare, and the raids that can't grow."""
        cutoff = now - WINDOW
        while self._waiting:
            earliest = next(iter(self._waiting.values())).sighting
            if earliest.at >= cutoff:
                break
            self._stop_waiting(earliest.message.id)
        _trim(self._filed_at, cutoff)
        _trim(self._chatted_at, cutoff)
        latest_raids = self.raids[-_MAX_RAIDS:]
        self.raids = [raid for raid in latest_raids if raid.last_at >= now - GROWS_FOR]

    def _fingerprint(self, sighting: Sighting) -> Fingerprint:
        """Fingerprint a message, and note whether its author is taking part in the conversation.

        Unusual bare links from authors who aren't count as copies, if they come in a burst.
        """
        author_id = sighting.message.author_id
        fingerprint = fingerprint_of(sighting.message.text, [f.signature for f in sighting.files])
        if not fingerprint.link_hashes:
            self._chatted_at[author_id] = sighting.at
            self._chatted_at.move_to_end(author_id)
        elif fingerprint.is_unusual_link and author_id not in self._chatted_at:
            # With the next period as a key too, a burst that straddles two still matches.
            period = int(sighting.at // _BURST_SECONDS)
            return replace(fingerprint, keys=fingerprint.keys | {period, period + 1})
        return fingerprint

    def _start_waiting(self, observation: Observation) -> None:
        self._waiting[observation.sighting.message.id] = observation
        self._waiting_grams += len(observation.fingerprint.grams)
        while len(self._waiting) > MAX_RECENT_MESSAGES or self._waiting_grams > _MAX_WAITING_GRAMS:
            earliest_id = next(iter(self._waiting))
            self._stop_waiting(earliest_id)

    def _stop_waiting(self, message_id: int) -> None:
        if observation := self._waiting.pop(message_id, None):
            self._waiting_grams -= len(observation.fingerprint.grams)

    def _is_cleared(self, fingerprint: Fingerprint, min_likeness: float) -> bool:
        """Whether a message copies one that moderators said is not spam."""
        # A cleared text excuses no copy that adds a link or a lure to it.
        cleared = [each for each in self.cleared if fingerprint.link_hashes <= each.link_hashes]
        return _resembles_any(fingerprint, cleared, min_likeness - _JOIN_EASING)

    def _is_warning(self, fingerprint: Fingerprint, min_likeness: float) -> bool:
        """Whether a message quotes an advert that was seen before, as one does to warn of it."""
        if not fingerprint.quotes_advert:
            return False
        seen = list(self.spam)
        seen.extend(observation.fingerprint for observation in self._waiting.values())
        for raid in self.raids:
            seen.extend(raid.samples)
        originals = [each for each in seen if not each.quotes_advert]
        return _resembles_any(fingerprint, originals, min_likeness)

    def _waiting_copies(self, fingerprint: Fingerprint, min_likeness: float) -> list[Observation]:
        """Return the waiting messages that are copies of this one, earliest first."""
        waiting = list(self._waiting.values())
        scores = likeness(fingerprint, [each.fingerprint for each in waiting])
        return [waiting[row] for row in np.flatnonzero(scores >= min_likeness)]

    def _with_indirect_copies(
        self, new: Observation, earlier: Sequence[Observation], min_likeness: float
    ) -> list[Observation]:
        """Return a message and its earlier copies, with copies of those if it looks like spam.

        Two copies that are each altered are less alike than either is to a plain one.
        """
        copies = list(earlier)
        if new.fingerprint.link_hashes or new.fingerprint.weight == Weight.STRONG:
            for bridge in earlier[-_BRIDGE_COPIES:]:
                copies += self._waiting_copies(bridge.fingerprint, min_likeness)
        copies.append(new)
        by_message_id = {copy.sighting.message.id: copy for copy in copies}
        return list(by_message_id.values())

    def _nearest_raid(self, copies: Sequence[Observation], min_likeness: float) -> Raid | None:
        """Return the open raid that any of these copies is most like, if it is like enough."""
        samples: list[Fingerprint] = []
        raid_of_sample: list[Raid] = []
        for raid in self.raids:
            for sample in raid.samples:
                samples.append(sample)
                raid_of_sample.append(raid)
        if not samples:
            return None
        scores = np.max([likeness(copy.fingerprint, samples) for copy in copies], axis=0)
        best = int(scores.argmax())
        return raid_of_sample[best] if scores[best] >= min_likeness else None

    def _ongoing_link_raid(self, new: Observation) -> Raid | None:
        """Return the raid of bare links that this one continues, though its link is another."""
        if not new.fingerprint.is_bare_link:
            return None
        since = new.sighting.at - 2 * _BURST_SECONDS
        for raid in self.raids:
            if raid.last_at >= since and raid.samples[0].is_bare_link:
                return raid
        return None

    def _file(self, raid: Raid, copies: Sequence[Observation]) -> Finding:
        """Move copies into a raid, which is opened if it is new."""
        if raid not in self.raids:
            self.raids.append(raid)
        in_order = sorted(copies, key=lambda copy: copy.sighting.at)
        for sighting, fingerprint in in_order:
            self._stop_waiting(sighting.message.id)
            self._filed_at[_Version(sighting.message.id, fingerprint.keys)] = sighting.at
            raid.last_at = max(raid.last_at, sighting.at)
            raid.add_sample(fingerprint)
        return Finding(raid, [copy.sighting for copy in in_order])


def _resembles_any(
    fingerprint: Fingerprint, others: Sequence[Fingerprint], min_likeness: float
) -> bool:
    return bool(likeness(fingerprint, others).max(initial=0) >= min_likeness)


def _kind_of(new: Observation, copies: Sequence[Observation]) -> Kind | None:
    """Return the kind of raid that a new message's copies make, if there are enough of them."""
    return raid_kind(
        copies=[copy.sighting.message for copy in copies],
        weight=median_high(copy.fingerprint.weight for copy in copies),
        level=new.sighting.level,
        has_lure=LURE_HASH in new.fingerprint.link_hashes,
    )


def _trim(times: OrderedDict[Any, float], cutoff: float) -> None:
    """Drop the earliest entries while they are older than the cutoff, or there are too many."""
    while times:
        earliest = next(iter(times.values()))
        if earliest >= cutoff and len(times) <= MAX_RECENT_MESSAGES:
            break
        times.popitem(last=False)
