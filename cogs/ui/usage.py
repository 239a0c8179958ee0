"""Write out how a command is typed, from its slash definition."""

from discord import AppCommandOptionType as OptionType
from discord import app_commands

from s2v_cogs.ui.language import KOREAN_NAMES
from s2v_cogs.ui.option_values import Option, SlashCommand, is_free_text, names_of


def forms(slash: SlashCommand | app_commands.Group, prefix: str, language: str) -> str:
    """Return one line for each way to type a command, or each of a group's commands."""
    listed = slash.commands if isinstance(slash, app_commands.Group) else [slash]
    lines = []
    for command in listed:
        name = [translated(word, language) for word in command.qualified_name.split()]
        options = [] if isinstance(command, app_commands.Group) else command.parameters
        for placeholders in ways_to_type(options, language):
            lines.append(f"`{prefix}{' '.join(name + placeholders)}`")
    return "\n".join(lines)


def for_help(slash: SlashCommand) -> str:
    """Return the options as discord.py's `help` command shows them."""
    return " ".join(ways_to_type(slash.parameters, "en")[0])


def ways_to_type(options: list[Option], language: str) -> list[list[str]]:
    """Return the placeholders of each way. There are two where only one of two texts is given."""
    placeholders: list[str] = []
    has_text = False
    for option in options:
        label = _label(option, language)
        if is_free_text(option):
            if has_text and not option.required:
                in_place_of_first_text = [*placeholders[:-1], "|", f"<{label}>"]
                return [placeholders, in_place_of_first_text]
            if has_text:
                placeholders.append("|")
            has_text = True
        placeholders.append(f"<{label}>" if option.required else f"[{label}]")
    return [placeholders]


def _label(option: Option, language: str) -> str:
    if option.choices:
        position = -1 if language == "ko" else 0
        return "·".join(names_of(choice)[position] for choice in option.choices)
    name = translated(option.name, language)
    if option.type is OptionType.integer and option.max_value:
        return f"{name} {option.min_value}-{option.max_value}"
    return name


def translated(english: str, language: str) -> str:
    """Return a command's or an option's name or description in a language."""
    return KOREAN_NAMES.get(english, english) if language == "ko" else english
