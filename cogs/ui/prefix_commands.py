"""Make the prefix form of every slash command, so that the two can't drift apart.

Both forms run the slash command's callback. It must therefore accept a `Context` in place of
the interaction, and use only the `id` of a channel or user that it is given.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from discord import app_commands
from discord.ext import commands

from s2v_cogs.refusal import Refusal
from s2v_cogs.ui import option_readers, usage
from s2v_cogs.ui.checks import require_manager, require_moderator
from s2v_cogs.ui.host_commands import HostCommands, PrefixCommand
from s2v_cogs.ui.language import KOREAN_NAMES
from s2v_cogs.ui.option_readers import Reader
from s2v_cogs.ui.option_values import Mistyped, SlashCommand
from s2v_cogs.ui.reply import Context, Reply
from s2v_cogs.ui.responder import Responder

CommandOrGroup = SlashCommand | app_commands.Group


@dataclass(frozen=True)
class PrefixForm:
    """How a command is typed, where its slash definition doesn't say enough.

    Declare it on the slash command or group: `extras=PrefixForm(...).as_extras()`.
    """

    read: Reader = option_readers.in_any_order
    """Turns what is typed after the command's name into its options."""
    aliases: tuple[str, ...] = ()
    """Further names, beside the Korean one that every command gets."""
    synonyms: Mapping[str, str] = field(default_factory=dict)
    """Further words for a command that takes one choice, each with the choice's value."""
    usage_key: str | None = None
    """The sentence for a mistyped command, in place of the generated usage."""
    help_signature: str | None = None
    """The options as discord.py's `help` shows them, in place of the generated ones."""
    check: Callable[[Reply], None] | None = None
    """Who may use it. Nobody else sees it in the help, or is told about a mistake in it, which
    could reveal that a hidden channel exists. The callback still has to run the check."""

    def as_extras(self) -> dict[str, "PrefixForm"]:
        return {"prefix_form": self}

    @classmethod
    def of(cls, slash: CommandOrGroup) -> "PrefixForm":
        form: PrefixForm = slash.extras.get("prefix_form", cls())
        return form


MANAGERS_FORM = PrefixForm(check=require_manager)
MODERATORS_FORM = PrefixForm(check=require_moderator)


class SlashAndPrefixCog(commands.Cog):
    """A cog that declares slash commands, and gets a prefix command for each.

    discord.py's hybrid commands would send a mistyped option to the host's error handlers.
    """

    is_essential = False
    """Its commands must be there even in a host that has their names."""

    def __init__(self, bot: commands.Bot, respond: Responder) -> None:
        self._respond = respond
        self._host_commands = HostCommands(bot)
        self._declared = self.get_app_commands()
        # discord.py would add and remove these by name alone, whoever's the name is.
        self.__cog_app_commands__ = []

    async def cog_load(self) -> None:
        for slash in self._declared:
            prefix_command = self._prefix_command_for(slash)
            self._host_commands.add_prefix(prefix_command, is_essential=self.is_essential)
            self._host_commands.add_slash(slash, is_essential=self.is_essential)

    async def cog_unload(self) -> None:
        self._host_commands.remove_all()

    def get_commands(self) -> list[PrefixCommand]:
        """Return the prefix commands, for a host's `help` to list."""
        return list(self._host_commands.prefix_commands)

    def _prefix_command_for(self, slash: CommandOrGroup) -> PrefixCommand:
        form = PrefixForm.of(slash)
        aliases = list(form.aliases)
        if slash.name in KOREAN_NAMES:
            aliases.insert(0, KOREAN_NAMES[slash.name])
        attributes: dict[str, Any] = {
            "name": slash.name,
            "aliases": aliases,
            "help": slash.description,
            "extras": {"slash": slash},
        }
        callback: Any = SlashAndPrefixCog._run_typed
        command: PrefixCommand
        if isinstance(slash, app_commands.Group):
            command = commands.Group(callback, invoke_without_command=True, usage="", **attributes)
            for child in slash.commands:
                command.add_command(self._prefix_command_for(child))
        else:
            signature = form.help_signature or usage.for_help(slash)
            command = commands.Command(callback, usage=signature, **attributes)
        command.cog = self
        return command

    async def _run_typed(self, context: Context, *, typed: str = "") -> None:
        """Run the slash command behind a prefix command, with the options that were typed."""
        assert context.command
        slash: CommandOrGroup = context.command.extras["slash"]
        if isinstance(slash, app_commands.Group):
            await self._explain(context, slash, Mistyped())
            return
        form = PrefixForm.of(slash)
        try:
            options = form.read(context, slash, form.synonyms.get(typed.casefold(), typed))
        except (Mistyped, Refusal) as mistake:
            await self._explain(context, slash, mistake)
            return
        callback: Any = slash.callback
        await callback(slash.binding, context, **options)

    async def _explain(
        self, context: Context, slash: CommandOrGroup, mistake: Mistyped | Refusal
    ) -> None:
        """Say what was wrong, or else how the command is used."""
        form = PrefixForm.of(slash)

        async def refuse(reply: Reply) -> None:
            if isinstance(mistake, Refusal):
                raise mistake
            if form.usage_key:
                raise Refusal(form.usage_key)
            raise Refusal("usage", forms=usage.forms(slash, reply.prefix, reply.language))

        await self._respond(context, refuse, check=form.check)
