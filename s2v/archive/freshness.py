"""Order what was read from Discord against what has happened since.

A page of history takes a while to fetch and encode, and meanwhile one of its messages may be
edited or deleted, or its channel turned off. So every reading carries the time, on a counter,
at which it began, and is dropped if something later overtook it.
"""

import itertools
import math
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable

from s2v.records.message import Message, Part, PartKey, Place

# Only readings that are in flight can be overtaken, so the latest changes are enough.
_MESSAGES_KEPT = 50_000
_ERASURES_KEPT = 5_000


class Freshness:
    """Knows whether a reading is still the latest, and whether events may have been missed."""

    def __init__(self, run_number: int) -> None:
        self._clock = itertools.count(run_number << 40)
        self._connected = self.now()
        self._missed_events_at: dict[int, int] = {}
        self._changed: OrderedDict[PartKey, float] = OrderedDict()
        self._erasures: deque[tuple[int, Callable[[Place], bool]]] = deque(maxlen=_ERASURES_KEPT)
        self._rechecked: OrderedDict[PartKey, int] = OrderedDict()
        self.erasures = 0
        """Rises whenever something goes."""

    def now(self) -> int:
        return next(self._clock)

    def mark_events_missed(self, guild_id: int | None = None) -> None:
        """Note that events may have been missed, in one server or in all."""
        if guild_id is None:
            self._connected = self.now()
        else:
            self._missed_events_at[guild_id] = self.now()

    def is_confirmed(self, guild_id: int, read_at: int) -> bool:
        """Whether every event since this reading has reached us."""
        return read_at > max(self._connected, self._missed_events_at.get(guild_id, 0))

    def is_current(self, message: Message) -> bool:
        """Whether a stored message is known to be on Discord as it is stored."""
        read_at = max(message.read_at, self._rechecked.get(message.key, 0))
        return self.is_confirmed(message.place.guild_id, read_at)

    def found_unchanged(self, message: Message, read_at: int) -> None:
        """Remember a recheck without a write, for which a search would have to wait its turn."""
        self._rechecked[message.key] = read_at
        self._rechecked.move_to_end(message.key)
        if len(self._rechecked) > _MESSAGES_KEPT:
            self._rechecked.popitem(last=False)

    def edited(self, message_id: int, *, part: Part = Part.BODY) -> int:
        """Overtake earlier readings of a message, and return the time of the new one."""
        now = self.now()
        self._note((message_id, part), now)
        return now

    def deleted(self, message_ids: Iterable[int]) -> None:
        self.erasures += 1
        for key in itertools.product(message_ids, (Part.BODY, Part.TITLE)):
            self._note(key, math.inf)

    def erased(self, places: Callable[[Place], bool]) -> None:
        self.erasures += 1
        self._erasures.append((self.now(), places))

    def is_gone(self, message: Message) -> bool:
        deleted = self._changed.get(_read_with(message)) == math.inf
        return deleted or self.erased_since(message.place, message.read_at)

    def is_overtaken(self, message: Message) -> bool:
        changed = self._changed.get(_read_with(message), 0)
        return message.read_at < changed or self.erased_since(message.place, message.read_at)

    def erased_since(self, place: Place, read_at: int) -> bool:
        for erased_at, covers in reversed(self._erasures):
            if erased_at <= read_at:
                break
            if covers(place):
                return True
        return False

    def _note(self, key: PartKey, time: float) -> None:
        self._changed[key] = max(time, self._changed.pop(key, 0))
        if len(self._changed) > _MESSAGES_KEPT:
            self._changed.popitem(last=False)


def _read_with(message: Message) -> PartKey:
    """Return the part that stands for a message's reading. Only a title is read on its own."""
    return message.id, Part.TITLE if message.part == Part.TITLE else Part.BODY
