"""Korean names for the slash commands: `await bot.tree.set_translator(KoreanNames())`."""

import discord
from discord import app_commands

from s2v_cogs.ui.language import CATALOGS


class KoreanNames(app_commands.Translator):
    """Translates s2v's commands, and leaves a host bot's own as they are."""

    async def translate(
        self,
        string: app_commands.locale_str,
        locale: discord.Locale,
        context: app_commands.TranslationContextTypes,
    ) -> str | None:
        data = context.data
        command = data.command if isinstance(data, app_commands.Parameter) else data
        is_ours = (getattr(command, "module", None) or "").startswith("s2v_cogs.")
        names: dict[str, str] = CATALOGS["ko"]["commands"]
        return names.get(string.message) if is_ours and locale is discord.Locale.korean else None
