"""s2v as a bot of its own, for an operator who has no bot to load the plugin into."""

import asyncio
import logging
import os
import signal
from contextlib import suppress
from typing import Any

import aiohttp
import discord
from discord.ext import commands

from s2v.config import Config
from s2v.errors import ConfigError, S2VError
from s2v_cogs.settings.invite import PERMISSIONS
from s2v_cogs.translator import KoreanNames

log = logging.getLogger(__name__)

_PORTAL_URL = "https://discord.com/developers/applications"


@commands.command(name="help", aliases=["도움말"])
async def _help(context: commands.Context[commands.Bot], *, typed: str = "") -> None:
    """Run `!s2v help`. The plugin leaves this shorter name to its host."""
    context.command = context.bot.get_command("s2v help")
    if context.command:
        await context.command(context, typed=typed)


class StandaloneBot(commands.Bot):
    """A bot that loads the s2v plugin and nothing else."""

    def __init__(self, config: Config, **sharding: Any) -> None:
        super().__init__(
            command_prefix=config.prefix,
            intents=discord.Intents(
                guilds=True, messages=True, guild_reactions=True, message_content=True
            ),
            allowed_mentions=discord.AllowedMentions.none(),
            case_insensitive=True,
            help_command=None,
            max_messages=None,
            **sharding,
        )
        self.s2v_config = config
        self.add_command(_help.copy())

    async def setup_hook(self) -> None:
        """Load the plugin, publish its slash commands, and log the invite link."""
        try:
            await self.load_extension("s2v_cogs")
        except commands.ExtensionFailed as error:
            if isinstance(error.original, S2VError):
                raise error.original from None
            raise
        await self.tree.set_translator(KoreanNames())
        if 0 in self.s2v_config.shards.ids:  # commands belong to the application, not to a shard
            await self.tree.sync()
        link = discord.utils.oauth_url(self.application_id or 0, permissions=PERMISSIONS)
        log.info("Invite the bot to a server with %s", link)

    async def on_ready(self) -> None:
        log.info("Ready in %d servers. Start with /s2v setup.", len(self.guilds))

    async def on_command_error(  # type: ignore[override]
        self, context: commands.Context[commands.Bot], exception: commands.CommandError, /
    ) -> None:
        # discord.py's own handler would log what the member typed.
        if not isinstance(exception, commands.CommandNotFound):
            log.warning("Command %s failed: %s", context.command, type(exception).__name__)


class ShardedBot(StandaloneBot, discord.AutoShardedClient):
    """The standalone bot on several shards. `AutoShardedClient` does the connecting."""


def bot_for(config: Config) -> commands.Bot:
    """Return the kind of bot that the config's shards need, not yet started."""
    if config.shards.count == 1:
        return StandaloneBot(config)
    return ShardedBot(config, shard_ids=list(config.shards.ids), shard_count=config.shards.count)


def silence_voice_warnings() -> None:
    """Stop discord.py from warning that its voice libraries are missing. s2v uses no voice."""
    discord.VoiceClient.warn_nacl = False
    discord.VoiceClient.warn_dave = False


def token_from_environment() -> str:
    """Return the bot's token, or say where to get one."""
    token = os.environ.get("DISCORD_TOKEN", "").strip()
    if not token:
        raise ConfigError(
            f"DISCORD_TOKEN is not set. Open your application at {_PORTAL_URL}, press Reset "
            "Token on its Bot page, and put the token in that environment variable."
        )
    return token


async def serve(bot: commands.Bot, token: str) -> None:
    """Run until a signal, and say what to do about the ways that starting fails."""
    running = asyncio.create_task(bot.start(token))
    for stop in (signal.SIGINT, signal.SIGTERM):
        with suppress(NotImplementedError):  # on Windows, Ctrl+C cancels this task instead
            asyncio.get_running_loop().add_signal_handler(stop, running.cancel)
    try:
        await running
    except asyncio.CancelledError:
        log.info("Shutting down.")
    except discord.LoginFailure:
        raise ConfigError(
            f"Discord rejected the token in DISCORD_TOKEN. Open your application at "
            f"{_PORTAL_URL} and press Reset Token on its Bot page. "
            "The client secret and public key won't work."
        ) from None
    except discord.PrivilegedIntentsRequired:
        raise ConfigError(
            f"The Message Content intent is off. Open your application at {_PORTAL_URL}, and turn "
            "on Message Content Intent under Privileged Gateway Intents on its Bot page."
        ) from None
    except (aiohttp.ClientError, discord.DiscordServerError, TimeoutError) as error:
        raise S2VError(
            f"Discord can't be reached. Check the network, then retry: {error}"
        ) from None
    finally:
        await bot.close()
