"""On whose word the bot deletes a copy or penalizes an account."""

from dataclasses import dataclass
from typing import Self

import discord


@dataclass(frozen=True)
class Order:
    """A moderator's click, the later effect of their clean-up, or a manager's standing setting."""

    guild: discord.Guild
    case_id: int
    moderator: discord.Member | None
    """Whose permissions and rank limit it, beside the bot's own. None for a standing setting."""
    is_automatic: bool
    """Nobody has looked at the copies that it is about."""
    audit_reason: str

    @classmethod
    def by_click(cls, moderator: discord.Member, case_id: int) -> Self:
        return cls(
            guild=moderator.guild,
            case_id=case_id,
            moderator=moderator,
            is_automatic=False,
            audit_reason=f"s2v case {case_id}, by {_named(moderator)}",
        )

    @classmethod
    def after_clean_up(cls, moderator: discord.Member, case_id: int) -> Self:
        return cls(
            guild=moderator.guild,
            case_id=case_id,
            moderator=moderator,
            is_automatic=True,
            audit_reason=f"s2v case {case_id}, automatic after a clean-up by {_named(moderator)}",
        )

    @classmethod
    def by_setting(cls, guild: discord.Guild, case_id: int) -> Self:
        return cls(
            guild=guild,
            case_id=case_id,
            moderator=None,
            is_automatic=True,
            audit_reason=f"s2v case {case_id}, automatic as set with /s2v review auto",
        )


def _named(moderator: discord.Member) -> str:
    return f"{moderator.name} ({moderator.id})"
