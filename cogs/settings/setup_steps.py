"""What each choice in `/s2v setup` does: it runs the command that a manager could have typed."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

import discord

from s2v.store.tables.settings import Settings
from s2v_cogs.answers.suggest_settings import SuggestSettings
from s2v_cogs.review.review_settings import ReviewSettings, needed_to_act
from s2v_cogs.settings import invite, public_language
from s2v_cogs.settings.index_switch import IndexSwitch
from s2v_cogs.ui import arguments
from s2v_cogs.ui.reply import Reply

Command = Callable[[Reply], Awaitable[None]]

_NEXT_LANGUAGE = {None: "ko", "ko": "en", "en": public_language.AUTOMATIC}


class Step(StrEnum):
    """A part of the guide. Its sentences are under keys such as `setup_index_title`."""

    INDEX = "index"
    SUGGEST = "suggest"
    REVIEW = "review"
    LANGUAGE = "language"


@dataclass(frozen=True)
class SetupSteps:
    """Turns choices into commands. A feature that is switched off is None, and has no step."""

    settings: Settings
    index_switch: IndexSwitch
    suggestions: SuggestSettings | None
    review: ReviewSettings | None

    def offered(self) -> list[Step]:
        """Return the steps, in the order that they are best taken."""
        is_off = {Step.SUGGEST: not self.suggestions, Step.REVIEW: not self.review}
        return [step for step in Step if not is_off.get(step)]

    def needed_permissions(self, guild: discord.Guild) -> discord.Permissions:
        """Return what the bot needs for what is on. Moderating is asked for only with review."""
        if self.review and guild.id in self.settings.logs:
            return invite.PERMISSIONS | needed_to_act(guild)
        return invite.PERMISSIONS

    def index(self, role: discord.Role) -> list[Command]:
        """Store every channel that a role can read."""
        return [partial(self.index_switch.turn_on, target=role)]

    def index_channel(self, channel_id: int) -> list[Command]:
        async def command(reply: Reply) -> None:
            await self.index_switch.turn_on(reply, await arguments.channel(reply, channel_id))

        return [command]

    def suggest(
        self, guild_id: int, shown_ids: Collection[int], chosen_ids: Collection[int]
    ) -> list[Command]:
        """Change only what was changed in the menu.

        So a channel keeps its approval setting, and one that the menu didn't show stays on.
        """
        assert self.suggestions
        present = self.settings.help_channels.get(guild_id, {})
        added = [id for id in chosen_ids if id not in shown_ids and id not in present]
        removed = [id for id in shown_ids if id not in chosen_ids and id in present]
        return [
            *(partial(self.suggestions.turn_off, channel=discord.Object(id)) for id in removed),
            *(partial(self.suggestions.turn_on, channel=discord.Object(id)) for id in added),
        ]

    def send_cases_to(self, channel_id: int | None) -> list[Command]:
        assert self.review
        if channel_id is None:
            return [self.review.turn_off]
        return [partial(self.review.turn_on, channel=discord.Object(channel_id))]

    def next_language(self, guild_id: int) -> list[Command]:
        choice = _NEXT_LANGUAGE[self.settings.languages.get(guild_id)]
        return [partial(public_language.change, self.settings, choice=choice)]
