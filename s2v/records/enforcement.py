"""What can be done about a case's copies and accounts, and what a server has the bot do unasked."""

from dataclasses import dataclass
from enum import IntEnum, IntFlag, auto


class Action(IntFlag):
    """What the bot does about a copy without a click. The values are stored."""

    DELETE = auto()
    TIME_OUT = auto()


NO_ACTION = Action(0)


class Penalty(IntEnum):
    """What is done to an account. The values are stored. A time-out's is its length in seconds."""

    NONE = 0
    KICK = 1
    BAN = 2
    TEN_MINUTES = 600
    HOUR = 3600
    DAY = 86_400
    WEEK = 604_800

    @property
    def is_time_out(self) -> bool:
        return self not in (Penalty.NONE, Penalty.KICK, Penalty.BAN)

    def covers(self, other: "Penalty") -> bool:
        """Whether an account that was given this penalty has no need of the other."""
        if not other.is_time_out:
            return self in (other, Penalty.BAN)
        return self is Penalty.BAN or (self.is_time_out and self >= other)


USUAL_TIME_OUT = Penalty.HOUR
"""The length of an automatic time-out, and of one for which a moderator chose none."""

_KINDS_LEFT_TO_MODERATORS = ("report", "repost")


@dataclass(frozen=True, slots=True)
class Automation:
    """A server's standing settings for its cases. All are off by default."""

    on_confirmed_spam: Action = NO_ACTION
    on_surest_cases: Action = NO_ACTION
    ping_role_id: int | None = None

    def action_for(self, kind: str, *, is_sure: bool, is_late: bool = False) -> Action:
        """Return what is done about a certain copy in a case of this kind.

        A copy is late if it came after its case was confirmed as spam.
        """
        if kind in _KINDS_LEFT_TO_MODERATORS:
            return NO_ACTION
        if kind == "spam" or is_late:
            return self.on_confirmed_spam
        return self.on_surest_cases if is_sure else NO_ACTION
