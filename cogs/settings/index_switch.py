"""Change what is stored, saying what came in, or first what will be erased."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Self
from weakref import WeakSet

import discord

from s2v.records.ids import id_at
from s2v.records.message import Place
from s2v_cogs import clock
from s2v_cogs.access import audience, channels, coverage
from s2v_cogs.access.channels import Source
from s2v_cogs.access.coverage import Rules, Target
from s2v_cogs.refusal import Refusal
from s2v_cogs.services import Services
from s2v_cogs.ui.language import permission_names
from s2v_cogs.ui.reply import Reply, require_manager

_NAMES_LISTED = 12
_PROGRESS_EVERY = 5
_PROGRESS_FOR = 14 * 60  # an interaction can be edited for 15 minutes


class Indexing:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._app = services.app
        self._confirmations: WeakSet[discord.ui.View] = WeakSet()

    def close(self) -> None:
        for view in list(self._confirmations):
            view.stop()

    async def turn_on(self, reply: Reply, target: Target | None) -> None:
        guild = reply.guild
        if not self._services.indexed.has_intents:
            raise Refusal("missing_intent")
        chosen = target or guild.default_role
        await self._app.eraser.change_rules(
            guild.id, lambda rules: coverage.turned_on(rules, chosen)
        )
        self._services.backfill.refresh(guild)

        sources: list[Source] = [chosen] if isinstance(chosen, discord.Thread) else []
        sources += [
            channel
            for channel in channels.channels_of(guild)
            if coverage.contains(chosen, channels.place_of(channel))
        ]
        visible = await reply.audience.visible(sources)
        groups: dict[str, list[Source]] = {reply.say("included"): []}
        for source in sources:
            groups.setdefault(self._verdict(reply, source, chosen), []).append(source)
        lines = [f"{verdict} {_names(reply, found, visible)}" for verdict, found in groups.items()]
        if not isinstance(chosen, discord.Thread):
            lines.append(reply.say("threads_too" if isinstance(chosen, Source) else "future_too"))
        progress = _Progress(self._services, reply, "\n".join(lines), visible)
        await progress.show(done=False)
        self._services.backfill.refresh(guild, progress.update)

    def _verdict(self, reply: Reply, source: Source, target: Target) -> str:
        rules, place = self._app.tables.settings.rules[reply.guild.id], channels.place_of(source)
        channel = channels.parent_of(source)
        if coverage.is_undecided(rules, reply.guild, place):
            return reply.say("left_unviewable")
        if channel and coverage.covers(rules, reply.guild, place):
            if (missing := audience.bot_lacks(channel)).value:
                return reply.say("left_unreadable", names=permission_names(reply.language, missing))
            return reply.say("included")
        if channel and coverage.named_rule(rules, place, channel):
            return reply.say("left_off")
        return reply.say("left_private" if target.id == reply.guild.id else "left_role")

    async def turn_off(self, reply: Reply, target: Target | None) -> None:
        guild = reply.guild
        rules = self._app.tables.settings.rules.get(guild.id, {})
        tallies = await self._app.tables.places.tallies(guild.id)
        if not rules and not tallies:
            raise Refusal("not_indexed")
        if isinstance(target, discord.Role) and target.id not in rules:
            raise Refusal("role_not_on")
        goes = _goes(guild, rules, target)
        count = sum(tally.messages for tally in tallies if goes(tally.place))

        async def erase(click: Reply) -> None:
            require_manager(click)
            erased = await self._app.eraser.change_rules(
                guild.id,
                lambda rules: coverage.turned_off(rules, target),
                _goes(click.guild, self._app.tables.settings.rules.get(guild.id, {}), target),
            )
            self._services.backfill.refresh(click.guild)
            lines = [reply.say("turned_off", count=erased, where=where)]
            if isinstance(target, discord.Role) and (kept := await self._undecided(click.guild)):
                lines.append(reply.say("kept_unviewable", count=len(kept)))
            await click.show("\n".join(lines))

        where = reply.say("where_named" if target else "where_server")
        view = _Confirmation(self._services, reply, erase)
        self._confirmations.add(view)
        await reply.show(reply.say("confirm_off", count=count, where=where), view=view)

    async def _undecided(self, guild: discord.Guild) -> set[int]:
        """Return the stored channels that a role may or may not cover."""
        rules = self._app.tables.settings.rules.get(guild.id, {})
        places = await self._app.tables.places.of_guild(guild.id)
        return {place.parent_id for place in places if coverage.is_undecided(rules, guild, place)}

    async def set_retention(self, reply: Reply, days: int | None) -> None:
        """None only shows the setting, and 0 ends it."""
        app, guild_id = self._app, reply.guild.id

        async def apply(click: Reply) -> None:
            require_manager(click)
            if days is not None:
                await app.tables.settings.set_retention(guild_id, days or None)
                await app.eraser.expire(guild_id, app.writer.oldest_id(guild_id))
            kept = app.tables.settings.retention.get(guild_id)
            await click.show(
                reply.say("retention_is", count=kept) if kept else reply.say("retention_off")
            )

        oldest = id_at(clock.now() - days * 86_400) if days else 0
        if not (count := await app.tables.messages.count_older(guild_id, oldest)):
            await apply(reply)
            return
        view = _Confirmation(self._services, reply, apply)
        self._confirmations.add(view)
        await reply.show(reply.say("confirm_retention", count=count, days=days), view=view)


def _goes(guild: discord.Guild, rules: Rules, target: Target | None) -> Callable[[Place], bool]:
    """Return the test for whether turning a target off erases a place."""
    after = coverage.turned_off(rules, target)

    def is_uncovered(place: Place) -> bool:
        return not (
            coverage.covers(after, guild, place) or coverage.is_undecided(after, guild, place)
        )

    if isinstance(target, discord.Role):
        return is_uncovered
    return lambda place: coverage.contains(target, place)


def _names(reply: Reply, sources: Sequence[Source], visible: frozenset[int]) -> str:
    named = [source.mention for source in sources if source.id in visible][:_NAMES_LISTED]
    if rest := len(sources) - len(named):
        named.append(reply.say("more_channels" if named else "channel_count", count=rest))
    return " ".join(named) or reply.say("none")


class _Progress:
    """Keeps the last line of the answer to `index on` up to date."""

    def __init__(self, services: Services, reply: Reply, summary: str, visible: frozenset[int]):
        self._services, self._reply, self._summary = services, reply, summary
        self._visible = visible
        self._clock = asyncio.get_running_loop().time
        self._began = self._shown = self._clock()

    async def update(self, done: bool) -> None:
        now = self._clock()
        if now - self._began < _PROGRESS_FOR and (done or now - self._shown >= _PROGRESS_EVERY):
            self._shown = now
            with suppress(discord.HTTPException):  # the answer may have been dismissed
                await self.show(done=done)

    async def show(self, *, done: bool) -> None:
        guild_id = self._reply.guild.id
        tallies = await self._services.app.tables.places.tallies(guild_id)
        count = sum(
            t.messages for t in tallies if {t.place.id, t.place.access_channel_id} & self._visible
        )
        key = "progress"
        if done:
            key = "progress_failed" if self._services.backfill.failed(guild_id) else "progress_done"
        await self._reply.show(f"{self._summary}\n{self._reply.say(key, count=count)}")


class _Confirmation(discord.ui.View):
    def __init__(
        self, services: Services, question: Reply, confirmed: Callable[[Reply], Awaitable[None]]
    ) -> None:
        super().__init__(timeout=120)
        self._respond, self._question, self._confirmed = services.respond, question, confirmed
        self.erase.label, self.cancel.label = question.say("erase"), question.say("cancel")

    @discord.ui.button(style=discord.ButtonStyle.danger)
    async def erase(self, interaction: discord.Interaction, _: discord.ui.Button[Self]) -> None:
        await self._decide(interaction, self._confirmed)

    @discord.ui.button()
    async def cancel(self, interaction: discord.Interaction, _: discord.ui.Button[Self]) -> None:
        await self._decide(interaction, lambda click: click.show(self._question.say("cancelled")))

    async def on_timeout(self) -> None:
        with suppress(discord.HTTPException):
            await self._question.show(self._question.say("cancelled"))

    async def _decide(
        self, interaction: discord.Interaction, choice: Callable[[Reply], Awaitable[object]]
    ) -> None:
        async def by_the_asker(click: Reply) -> None:
            click.language = self._question.language
            if click.user.id != self._question.user.id:
                raise Refusal("not_yours")
            self.stop()  # first, so that a long erasure can't time out as "cancelled"
            await choice(click)

        await self._respond(interaction, by_the_asker)
