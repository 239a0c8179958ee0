"""Run a command, and turn any error into a sentence for the member who gave it."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

import discord

from s2v.errors import StoreError
from s2v.store.tables.settings import Settings
from s2v_cogs.refusal import Muted, Refusal
from s2v_cogs.ui.rate_limits import Cooldown
from s2v_cogs.ui.reply import NO_PINGS, Origin, Reply
from s2v_cogs.ui.typing_sign import typing_if_slow

log = logging.getLogger(__name__)

COMMANDS_A_MINUTE = 30


class Responder:
    """Runs every command. Nothing is raised past it, so a host's error handlers stay out."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._cooldown = Cooldown(uses=COMMANDS_A_MINUTE, seconds=60)
        self._is_closed = False

    def close(self) -> None:
        """Let the commands that are still running fail quietly, as their connections go."""
        self._is_closed = True

    async def __call__(
        self,
        origin: Origin,
        command: Callable[[Reply], Awaitable[object]],
        *,
        check: Callable[[Reply], None] | None = None,
        limited: bool = True,
        aside: bool = False,
    ) -> None:
        """Run a command with its reply, and answer any error with a sentence.

        Args:
            origin: What the member typed, chose or clicked.
            command: Does the work, and shows the reply.
            check: Refuses a member who may not use the command. Discord's own permission
                setting is only a default, and doesn't apply to the prefix form.
            limited: Whether the command counts towards the member's cooldown.
            aside: Answer a button on a public message privately, beside it.
        """
        await self._run(origin, command, check, limited=limited, aside=aside, defers=True)

    async def open_form(
        self,
        interaction: discord.Interaction,
        make_form: Callable[[Reply], Awaitable[discord.ui.Modal]],
        *,
        check: Callable[[Reply], None],
    ) -> None:
        """Answer with a form. Discord allows that only at once, so making it must be quick."""

        async def command(reply: Reply) -> None:
            await interaction.response.send_modal(await make_form(reply))

        await self._run(interaction, command, check, limited=True, aside=True, defers=False)

    async def _run(
        self,
        origin: Origin,
        command: Callable[[Reply], Awaitable[object]],
        check: Callable[[Reply], None] | None,
        *,
        limited: bool,
        aside: bool,
        defers: bool,
    ) -> None:
        guild_id = origin.guild.id if origin.guild else 0
        reply = Reply(origin, self._settings.languages.get(guild_id), aside=aside)
        try:
            if defers and isinstance(origin, discord.Interaction):
                await origin.response.defer(ephemeral=True, thinking=not reply.on_button)
            if limited:
                self._cooldown.spend(reply.user.id)
            if check:
                check(reply)
            async with typing_if_slow(reply):
                await command(reply)
            return
        except Refusal as refusal:
            sentence = reply.say(refusal.key, **refusal.values)
        except discord.HTTPException as error:
            log.warning("Discord refused a request for a command: %s", error)
            sentence = reply.say("forbidden" if error.status == 403 else "discord_failed")
        except StoreError as error:
            log.error("%s", error)
            sentence = reply.say("store_failed")
        except Exception:
            if self._is_closed:
                return
            log.exception("A command failed")
            sentence = reply.say("failed")
        with suppress(discord.HTTPException, Muted):
            if not defers and isinstance(origin, discord.Interaction):
                await origin.response.send_message(
                    sentence, ephemeral=True, allowed_mentions=NO_PINGS
                )
            elif reply.on_button:
                await reply.add(sentence)
            else:
                await reply.show(sentence)
