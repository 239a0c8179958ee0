"""What came of deleting copies or timing out accounts, for the reply and the audit log."""

from dataclasses import dataclass, field
from enum import StrEnum

import discord

from s2v.records.case import Case

_TWO_FACTOR_ERROR_CODE = 60003


class Failure(StrEnum):
    """Why a copy or an account was passed over. The values are keys of sentences."""

    MODERATOR_LACKS_MANAGE_MESSAGES = "failed_your_channel"
    MODERATOR_LACKS_MANAGE_THREADS = "failed_your_posts"
    MODERATOR_RANKS_TOO_LOW = "failed_your_rank"
    BOT_LACKS_MANAGE_MESSAGES = "failed_my_channel"
    BOT_LACKS_MANAGE_THREADS = "failed_my_posts"
    BOT_LACKS_TIMEOUT_MEMBERS = "failed_my_time_out"
    BOT_RANKS_TOO_LOW = "failed_my_rank"
    ACCOUNT_IS_ADMINISTRATOR = "failed_administrator"
    ACCOUNT_LEFT = "failed_left"
    TOO_MANY_FOR_ONE_CLICK = "failed_later"
    TWO_FACTOR_REQUIRED = "failed_two_factor"
    DISCORD_REFUSED = "failed_discord"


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
        return self.done > 0 and all(each is Failure.ACCOUNT_LEFT for each in self.failed)

    @property
    def needs_two_factor(self) -> bool:
        """Whether every further request would be refused too."""
        return Failure.TWO_FACTOR_REQUIRED in self.failed


def failure_of(error: discord.HTTPException) -> Failure:
    if error.code == _TWO_FACTOR_ERROR_CODE:
        return Failure.TWO_FACTOR_REQUIRED
    return Failure.DISCORD_REFUSED


def audit_reason(moderator: discord.Member, case: Case) -> str:
    return f"s2v case {case.id}, by {moderator.name} ({moderator.id})"
