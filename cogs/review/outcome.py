"""What came of deleting copies or penalizing accounts, and how a moderator is told."""

from dataclasses import dataclass, field
from enum import StrEnum

import discord

from s2v_cogs.ui.reply import Reply

_TWO_FACTOR_ERROR_CODE = 60003
_MENTIONS_A_FAILURE = 10


class Failure(StrEnum):
    """Why a copy or an account was passed over. The values are keys of sentences."""

    MODERATOR_LACKS_MANAGE_MESSAGES = "failed_your_channel"
    MODERATOR_LACKS_MANAGE_THREADS = "failed_your_posts"
    MODERATOR_LACKS_TIMEOUT_MEMBERS = "failed_your_time_out"
    MODERATOR_RANKS_TOO_LOW = "failed_your_rank"
    BOT_LACKS_MANAGE_MESSAGES = "failed_my_channel"
    BOT_LACKS_MANAGE_THREADS = "failed_my_posts"
    BOT_LACKS_TIMEOUT_MEMBERS = "failed_my_time_out"
    BOT_LACKS_KICK_MEMBERS = "failed_my_kick"
    BOT_LACKS_BAN_MEMBERS = "failed_my_ban"
    BOT_RANKS_TOO_LOW = "failed_my_rank"
    ACCOUNT_IS_ADMINISTRATOR = "failed_administrator"
    ACCOUNT_LEFT = "failed_left"
    ACCOUNT_IS_WEBHOOK = "failed_webhook"
    TOO_MANY_FOR_ONE_CLICK = "failed_later"
    TWO_FACTOR_REQUIRED = "failed_two_factor"
    DISCORD_REFUSED = "failed_discord"


_OUT_OF_REACH = {Failure.ACCOUNT_LEFT, Failure.ACCOUNT_IS_WEBHOOK}
"""No further click would do better."""


@dataclass
class Outcome:
    """How many copies or accounts were dealt with, and why the others were not."""

    done: int = 0
    failed: dict[Failure, list[str]] = field(default_factory=dict)
    """The mention of a channel or an account, for each failure."""

    def fail(self, failure: Failure, mention: str) -> None:
        self.failed.setdefault(failure, []).append(mention)

    @property
    def is_complete(self) -> bool:
        """Whether something was done, and nothing failed that could still be done."""
        return self.done > 0 and self.failed.keys() <= _OUT_OF_REACH

    @property
    def needs_two_factor(self) -> bool:
        """Whether every further request would be refused too."""
        return Failure.TWO_FACTOR_REQUIRED in self.failed

    def describe(self, reply: Reply, done_sentence: str) -> list[str]:
        """Return a line for what was done and one for each failure, or none if nothing was due."""
        if not self.done and not self.failed:
            return []
        lines = [done_sentence]
        for failure, mentions in self.failed.items():
            distinct = list(dict.fromkeys(mentions))
            names = " ".join(distinct[:_MENTIONS_A_FAILURE])
            why = reply.say(failure)
            lines.append(reply.say("not_done", count=len(mentions), why=why, names=names))
        return lines


def failure_of(error: discord.HTTPException) -> Failure:
    if error.code == _TWO_FACTOR_ERROR_CODE:
        return Failure.TWO_FACTOR_REQUIRED
    return Failure.DISCORD_REFUSED
