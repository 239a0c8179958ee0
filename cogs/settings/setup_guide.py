"""`/s2v setup`: one private message whose menus and buttons set a server up."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Self
from weakref import WeakSet

import discord
from discord import ChannelType

from s2v_cogs.access.channels import Source
from s2v_cogs.refusal import Refusal
from s2v_cogs.settings import invite, setup_text
from s2v_cogs.settings.setup_steps import Command, SetupSteps, Step
from s2v_cogs.ui.checks import require_manager
from s2v_cogs.ui.reply import Reply
from s2v_cogs.ui.responder import Responder

_TIMEOUT_SECONDS = 14 * 60  # a click's reply can be edited for 15 minutes
_MOST_CHOSEN = 25
"""Discord's limit for one menu."""
_TEXT_TYPES = [ChannelType.text, ChannelType.news]
_HELP_TYPES = [*_TEXT_TYPES, ChannelType.forum]
_INDEX_TYPES = [*_HELP_TYPES, ChannelType.category, ChannelType.voice, ChannelType.stage_voice]


class SetupGuides:
    """Opens guides, and stops them when s2v is unloaded."""

    def __init__(self, respond: Responder, steps: SetupSteps) -> None:
        self._respond = respond
        self._steps = steps
        self._open: WeakSet[discord.ui.View] = WeakSet()

    async def open(self, reply: Reply) -> None:
        """Show the guide. After a prefix command, which has no private reply, show a button."""
        if reply.private:
            guide = _Guide(self._respond, self._steps, reply)
            self._open.add(guide)
            await guide.draw(reply)
        else:
            button = _OpenButton(self._respond, reply, self.open)
            self._open.add(button)
            await reply.show(reply.say("setup_is_private"), view=button)

    def close(self) -> None:
        for view in list(self._open):
            view.stop()


class _OpenButton(discord.ui.View):
    """Opens the guide privately for a manager who clicks."""

    def __init__(self, respond: Responder, reply: Reply, open_guide: Command) -> None:
        super().__init__(timeout=_TIMEOUT_SECONDS)
        self._respond = respond
        self._reply = reply
        self._open_guide = open_guide
        self.open.label = reply.say("setup_open")

    @discord.ui.button(style=discord.ButtonStyle.primary)
    async def open(self, interaction: discord.Interaction, _: discord.ui.Button[Self]) -> None:
        await self._respond(interaction, self._open_guide, check=require_manager, aside=True)

    async def on_timeout(self) -> None:
        with suppress(discord.HTTPException):
            await self._reply.show(self._reply.say("setup_closed"))


class _StepReply(Reply):
    """Keeps what a command says, for the guide to show under its step."""

    def __init__(self, click: Reply) -> None:
        super().__init__(click.origin, server_language=click.language)
        self.text = ""
        self.on_change: Callable[[], Awaitable[None]] | None = None
        """Called when a command speaks again later, as `index on` does while history is read."""

    async def show(self, content: str | None = None, **_: Any) -> discord.Message:
        self.text = content or ""
        if self.on_change:
            await self.on_change()
        assert self.origin.message
        return self.origin.message


class _Guide(discord.ui.View):
    """One manager's guide. Its controls are set anew from the settings after each choice."""

    def __init__(self, respond: Responder, steps: SetupSteps, opened: Reply) -> None:
        super().__init__(timeout=_TIMEOUT_SECONDS)
        self._respond = respond
        self._steps = steps
        self._latest = opened
        self._answers: dict[Step, list[_StepReply]] = {}
        self._grant: discord.ui.Button[Self] | None = None
        self._editing = asyncio.Lock()  # so that an older text can't overtake a newer one
        if not steps.suggestions:
            self.remove_item(self.suggest)
        if not steps.review:
            self.remove_item(self.review)

    @discord.ui.button(custom_id="s2v:setup:public", style=discord.ButtonStyle.primary, row=0)
    async def public(self, interaction: discord.Interaction, _: discord.ui.Button[Self]) -> None:
        await self._choose(interaction, Step.INDEX, self._steps.index(self._guild.default_role))

    @discord.ui.button(custom_id="s2v:setup:language", row=0)
    async def language(self, interaction: discord.Interaction, _: discord.ui.Button[Self]) -> None:
        await self._choose(interaction, Step.LANGUAGE, self._steps.next_language(self._guild.id))

    @discord.ui.button(custom_id="s2v:setup:refresh", row=0)
    async def refresh(self, interaction: discord.Interaction, _: discord.ui.Button[Self]) -> None:
        self._answers.clear()  # their warnings may no longer hold
        await self._respond(interaction, self.draw, check=require_manager)

    @discord.ui.select(
        cls=discord.ui.ChannelSelect,
        custom_id="s2v:setup:channel",
        channel_types=_INDEX_TYPES,
        row=1,
    )
    async def channel(
        self, interaction: discord.Interaction, menu: discord.ui.ChannelSelect[Self]
    ) -> None:
        await self._choose(interaction, Step.INDEX, self._steps.index_channel(menu.values[0].id))

    @discord.ui.select(cls=discord.ui.RoleSelect, custom_id="s2v:setup:role", row=2)
    async def role(
        self, interaction: discord.Interaction, menu: discord.ui.RoleSelect[Self]
    ) -> None:
        await self._choose(interaction, Step.INDEX, self._steps.index(menu.values[0]))

    @discord.ui.select(
        cls=discord.ui.ChannelSelect,
        custom_id="s2v:setup:suggest",
        channel_types=_HELP_TYPES,
        min_values=0,
        max_values=_MOST_CHOSEN,
        row=3,
    )
    async def suggest(
        self, interaction: discord.Interaction, menu: discord.ui.ChannelSelect[Self]
    ) -> None:
        commands = self._steps.suggest(
            self._guild.id,
            shown_ids=[each.id for each in menu.default_values],
            chosen_ids=[each.id for each in menu.values],
        )
        await self._choose(interaction, Step.SUGGEST, commands)

    @discord.ui.select(
        cls=discord.ui.ChannelSelect,
        custom_id="s2v:setup:review",
        channel_types=_TEXT_TYPES,
        min_values=0,
        row=4,
    )
    async def review(
        self, interaction: discord.Interaction, menu: discord.ui.ChannelSelect[Self]
    ) -> None:
        log_id = menu.values[0].id if menu.values else None
        await self._choose(interaction, Step.REVIEW, self._steps.send_cases_to(log_id))

    async def on_timeout(self) -> None:
        with suppress(discord.HTTPException):
            await self._latest.show(self._latest.say("setup_closed"))

    async def draw(self, reply: Reply) -> None:
        """Show the guide as the settings now stand."""
        async with self._editing:
            self._latest = reply
            self._set_labels(reply)
            await self._set_chosen_channels(reply)
            self._set_link(reply)
            await reply.show(embed=await self._embed(), view=self)

    @property
    def _guild(self) -> discord.Guild:
        return self._latest.guild

    async def _choose(
        self, interaction: discord.Interaction, step: Step, commands: Sequence[Command]
    ) -> None:
        take_step = partial(self._take_step, step=step, commands=commands)
        await self._respond(interaction, take_step, check=require_manager)

    async def _take_step(self, click: Reply, step: Step, commands: Sequence[Command]) -> None:
        answers = self._answers[step] = []
        for command in commands:
            answer = _StepReply(click)
            answers.append(answer)
            try:
                await command(answer)
            except Refusal as refusal:
                sentence = click.say(refusal.key, **refusal.values)
                answer.text = "⚠️ " + sentence.removeprefix("⚠️ ")
        for answer in answers:
            answer.on_change = self._redraw_text
        await self.draw(click)

    async def _redraw_text(self) -> None:
        """Change the text alone, so that a menu that the manager is using stays as it is."""
        async with self._editing:
            if not self.is_finished():
                await self._latest.show_embed(await self._embed())

    async def _embed(self) -> discord.Embed:
        texts = {step: [each.text for each in answers] for step, answers in self._answers.items()}
        return await setup_text.embed(self._latest, self._steps, texts, self._missing_permissions())

    def _missing_permissions(self) -> discord.Permissions:
        return self._steps.needed_permissions(self._guild) & ~self._guild.me.guild_permissions

    def _set_labels(self, reply: Reply) -> None:
        self.public.label = reply.say("setup_pick_public")
        self.language.label = reply.say("setup_pick_language")
        self.refresh.label = reply.say("setup_refresh")
        self.channel.placeholder = reply.say("setup_pick_channel")
        self.role.placeholder = reply.say("setup_pick_role")
        self.suggest.placeholder = reply.say("setup_pick_suggest")
        self.review.placeholder = reply.say("setup_pick_review")

    async def _set_chosen_channels(self, reply: Reply) -> None:
        settings = self._steps.settings
        help_ids = settings.help_channels.get(reply.guild.id, {})
        log_ids = [settings.logs.get(reply.guild.id, 0)]
        for menu, channel_ids in [(self.suggest, help_ids), (self.review, log_ids)]:
            menu.default_values = await _choosable(reply, channel_ids, menu)

    def _set_link(self, reply: Reply) -> None:
        if self._grant:
            self.remove_item(self._grant)
            self._grant = None
        if self._missing_permissions().value:
            assert isinstance(reply.origin, discord.Interaction)
            needed = self._steps.needed_permissions(reply.guild)
            url = invite.link_to_grant(reply.origin.application_id, reply.guild, needed)
            self._grant = discord.ui.Button(label=reply.say("setup_grant"), url=url, row=0)
            self.add_item(self._grant)


async def _choosable(
    reply: Reply, channel_ids: Iterable[int], menu: discord.ui.ChannelSelect[Any]
) -> list[discord.Object]:
    """Return those of some channels that a menu can hold, and that the manager may know of."""
    found = [reply.guild.get_channel(channel_id) for channel_id in channel_ids]
    fitting = [
        each for each in found if isinstance(each, Source) and each.type in menu.channel_types
    ]
    visible_ids = sorted(await reply.audience.visible(fitting))
    return [discord.Object(channel_id) for channel_id in visible_ids[: menu.max_values]]
