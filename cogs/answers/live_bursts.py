"""Hold a member's new messages for a few seconds, until their burst has ended."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from discord.ext import tasks

from s2v.archive.bursts import LONGEST_PAUSE_SECONDS, MOST_PIECES
from s2v.records.message import Message

WAIT_SECONDS = 4
_MOST_A_SERVER = 200
"""In a flood the cooldowns would let few suggestions through, so the rest needn't be held."""


class Piece(NamedTuple):
    """A message of a burst."""

    message: Message
    is_addressed: bool
    """It replies to someone or mentions them, and so is meant for them."""


@dataclass
class _Burst:
    guild_id: int
    pieces: list[Piece] = field(default_factory=list)
    handed_on: int = 0
    """How many of them the listener has had."""
    timer: tasks.Loop[Any] | None = None


Listener = Callable[[list[Piece], int], None]
"""Takes a member's recent messages, and how many of those it has been given before."""


class LiveBursts:
    """Each member's latest messages in each channel. They are let go once nothing can follow."""

    def __init__(self, on_pause: Listener) -> None:
        self._on_pause = on_pause
        self._bursts: dict[tuple[int, int], _Burst] = {}
        self._counts = Counter[int]()

    def add(self, piece: Piece) -> None:
        message = piece.message
        guild_id = message.place.guild_id
        key = (message.place.id, message.author_id)
        if key not in self._bursts:
            if self._counts[guild_id] >= _MOST_A_SERVER:
                return
            self._counts[guild_id] += 1
            self._bursts[key] = _Burst(guild_id)
        burst = self._bursts[key]
        burst.pieces.append(piece)
        if len(burst.pieces) > MOST_PIECES:
            del burst.pieces[0]
            burst.handed_on = max(burst.handed_on - 1, 0)
        self._restart_timer(key, burst)

    def replace(self, edited: Message) -> None:
        if burst := self._bursts.get((edited.place.id, edited.author_id)):
            burst.pieces = [
                piece._replace(message=edited) if piece.message.id == edited.id else piece
                for piece in burst.pieces
            ]

    def close(self) -> None:
        for burst in self._bursts.values():
            if burst.timer:
                burst.timer.cancel()
        self._bursts.clear()
        self._counts.clear()

    def _restart_timer(self, key: tuple[int, int], burst: _Burst) -> None:
        """Hand a burst on after a short pause, and let it go after the longest."""

        # A loop's first round comes at once, so round 1 is the end of the wait.
        @tasks.loop(seconds=WAIT_SECONDS)
        async def timer() -> None:
            if timer.current_loop == 1:
                self._on_pause(list(burst.pieces), burst.handed_on)
                burst.handed_on = len(burst.pieces)
                timer.change_interval(seconds=LONGEST_PAUSE_SECONDS - WAIT_SECONDS)
            elif timer.current_loop > 1:
                del self._bursts[key]
                self._counts -= Counter([burst.guild_id])
                timer.stop()

        if burst.timer:
            burst.timer.cancel()
        burst.timer = timer
        timer.start()
