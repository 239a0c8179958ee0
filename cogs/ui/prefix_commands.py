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
    """Who may be told about a mistake. It could reveal that a hidden channel exists."""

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

    def __init__(self, respond: Responder) -> None:
        """Make the prefix commands. Add any further subcommands before calling this."""
        self._respond = respond
        # discord.py adds and removes these with the cog, and lists them under it in `help`.
        self.__cog_commands__ = []
        for slash in self.get_app_commands():
            self._add_prefix_command(slash)

    def leave_taken_names(self, host: commands.Bot) -> None:
        """Drop each form of a command whose name the host already uses in that form."""
        for slash in list(self.__cog_app_commands__):
            if host.tree.get_command(slash.name):
                self.__cog_app_commands__.remove(slash)
        taken = [
            command
            for command in self.get_commands()
            if any(host.get_command(name) for name in (command.name, *command.aliases))
        ]
        self.__cog_commands__ = [
            command
            for command in self.__cog_commands__
            if (command.root_parent or command) not in taken
        ]

    def _add_prefix_command(self, slash: CommandOrGroup) -> commands.Command[Any, ..., Any]:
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
        command: commands.Command[Any, ..., Any]
        if isinstance(slash, app_commands.Group):
            command = commands.Group(callback, invoke_without_command=True, usage="", **attributes)
            for child in slash.commands:
                command.add_command(self._add_prefix_command(child))
        else:
            signature = form.help_signature or usage.for_help(slash)
            command = commands.Command(callback, usage=signature, **attributes)
        self.__cog_commands__.append(command)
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
