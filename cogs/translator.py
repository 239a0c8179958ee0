"""Korean names for the slash commands: `await bot.tree.set_translator(KoreanNames())`."""

import discord
from discord import app_commands

from s2v_cogs.ui.host_commands import KOREAN_NAME_TAKEN, is_ours
from s2v_cogs.ui.language import KOREAN_NAMES

_NAMES = (
    app_commands.TranslationContextLocation.command_name,
    app_commands.TranslationContextLocation.group_name,
)


class KoreanNames(app_commands.Translator):
    """Translates s2v's commands, and leaves a host bot's own as they are."""

    async def translate(
        self,
        string: app_commands.locale_str,
        locale: discord.Locale,
        context: app_commands.TranslationContextTypes,
    ) -> str | None:
        if locale is not discord.Locale.korean:
            return None
        subject = context.data
        command = subject.command if isinstance(subject, app_commands.Parameter) else subject
        if isinstance(command, app_commands.Choice) or not is_ours(command):
            return None
        if context.location in _NAMES and KOREAN_NAME_TAKEN in command.extras:
            return None
        return KOREAN_NAMES.get(string.message)
