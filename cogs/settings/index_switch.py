"""`/s2v index on` and `off`: change which channels are stored."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import discord

from s2v.archive.erasing import Eraser
from s2v.records.message import Place
from s2v.store.tables.places import Places
from s2v.store.tables.settings import Settings
from s2v_cogs.access import coverage
from s2v_cogs.access.coverage import Rules, Target
from s2v_cogs.access.indexed_places import IndexedPlaces
from s2v_cogs.ingest.backfill import Backfill
from s2v_cogs.refusal import Refusal
from s2v_cogs.settings import index_summary
from s2v_cogs.settings.confirmation import Confirmations
from s2v_cogs.settings.index_progress import IndexProgress
from s2v_cogs.ui.reply import Reply


@dataclass(frozen=True)
class IndexSwitch:
    """Turns indexing on or off for a target. A target of None is the whole server."""

    settings: Settings
    places: Places
    eraser: Eraser
    indexed: IndexedPlaces
    backfill: Backfill
    confirmations: Confirmations

    async def turn_on(self, reply: Reply, target: Target | None) -> None:
        """Start storing, say which channels came in, and count their history as it is read."""
        guild = reply.guild
        if not self.indexed.has_intents:
            raise Refusal("missing_intent")
        chosen = target or guild.default_role
        await self.eraser.change_rules(guild.id, lambda rules: coverage.turned_on(rules, chosen))
        self.backfill.refresh(guild)

        summary = await index_summary.summarize(reply, self._rules(guild), chosen)
        progress = IndexProgress(self.places, self.backfill, reply, summary)
        await progress.show(done=False)
        self.backfill.refresh(guild, progress.update)

    async def turn_off(self, reply: Reply, target: Target | None) -> None:
        """Say how many messages would be erased, and erase them on confirmation."""
        guild = reply.guild
        rules = self._rules(guild)
        tallies = await self.places.tallies(guild.id)
        if not rules and not tallies:
            raise Refusal("not_indexed")
        if isinstance(target, discord.Role) and target.id not in rules:
            raise Refusal("role_not_on")
        is_erased = _erased_by_turning_off(guild, rules, target)
        count = sum(tally.messages for tally in tallies if is_erased(tally.place))
        question = reply.say("confirm_off", count=count, where=_where(reply, target))
        await self.confirmations.ask(reply, question, partial(self._erase, target=target))

    async def _erase(self, click: Reply, target: Target | None) -> None:
        guild = click.guild
        erased = await self.eraser.change_rules(
            guild.id,
            lambda rules: coverage.turned_off(rules, target),
            _erased_by_turning_off(guild, self._rules(guild), target),
        )
        self.backfill.refresh(guild)
        lines = [click.say("turned_off", count=erased, where=_where(click, target))]
        if isinstance(target, discord.Role) and (kept := await self._undecided(guild)):
            lines.append(click.say("kept_unviewable", count=len(kept)))
        await click.show("\n".join(lines))

    async def _undecided(self, guild: discord.Guild) -> set[int]:
        """Return the stored channels that a role may or may not cover."""
        rules = self._rules(guild)
        places = await self.places.of_guild(guild.id)
        return {place.parent_id for place in places if coverage.is_undecided(rules, guild, place)}

    def _rules(self, guild: discord.Guild) -> Rules:
        return self.settings.rules.get(guild.id, {})


def _where(reply: Reply, target: Target | None) -> str:
    return reply.say("where_named" if target else "where_server")


def _erased_by_turning_off(
    guild: discord.Guild, rules: Rules, target: Target | None
) -> Callable[[Place], bool]:
    """Return the test for whether turning a target off erases a place."""
    if not isinstance(target, discord.Role):
        return lambda place: coverage.contains(target, place)
    remaining_rules = coverage.turned_off(rules, target)

    def is_uncovered(place: Place) -> bool:
        if coverage.covers(remaining_rules, guild, place):
            return False
        return not coverage.is_undecided(remaining_rules, guild, place)

    return is_uncovered
