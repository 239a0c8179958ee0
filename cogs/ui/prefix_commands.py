"""Make the prefix form of a slash command, so that the two can't drift apart."""

import re
from collections.abc import Sequence
from typing import Any

import discord
from discord import AppCommandOptionType as Option
from discord import app_commands
from discord.ext import commands

from s2v_cogs.refusal import Refusal
from s2v_cogs.ui.language import CATALOGS
from s2v_cogs.ui.reply import Context, Reply, Responder

Slash = app_commands.Command[Any, ..., Any]
_WORD = re.compile(r"\s*(\S+)")
_BARS = re.compile(r"`+[^`]*`+|\\\||\|{2,}|(?P<bar>\|)")
"""Finds the bars that are not in code, escaped, or a spoiler's."""
_MENTIONS = {Option.channel: "#", Option.role: "@&"}


def prefix_command(
    slash: app_commands.Group | Slash, respond: Responder
) -> commands.Command[Any, ..., Any]:
    """The slash command's callback must take a `Context` too, and only `id` from a channel."""
    korean = CATALOGS["ko"]["commands"][slash.name]
    names: dict[str, Any] = {"name": slash.name, "aliases": [korean], "help": slash.description}

    async def refuse(reply: Reply) -> None:
        forms = slash.commands if isinstance(slash, app_commands.Group) else [slash]
        raise Refusal("usage", forms="\n".join(_usage(reply, form) for form in forms))

    async def callback(ctx: Context, *, typed: str = "") -> None:
        if isinstance(slash, app_commands.Group) or (values := _read(ctx, slash, typed)) is None:
            await respond(ctx, refuse)
        else:
            run: Any = slash.callback
            await run(slash.binding, ctx, **values)

    if not isinstance(slash, app_commands.Group):
        return commands.Command(callback, **names)
    group: commands.Group[Any, ..., Any] = commands.Group(
        callback, invoke_without_command=True, **names
    )
    for child in slash.commands:
        group.add_command(prefix_command(child, respond))
    return group


def _read(ctx: Context, slash: Slash, typed: str) -> dict[str, Any] | None:
    """Take channels, roles, numbers and choices in any order, and then the texts."""
    texts = [p for p in slash.parameters if p.type is Option.string and not p.choices]
    values: dict[str, Any] = {
        p.name: ctx.message.attachments[0]
        for p in slash.parameters
        if p.type is Option.attachment and ctx.message.attachments
    }
    while word := _WORD.match(typed):
        free = (p for p in slash.parameters if p.name not in values)
        read = ((p.name, _value(ctx, p, word[1])) for p in free)
        if not (found := next((each for each in read if each[1] is not None), None)):
            break
        values[found[0]], typed = found[1], typed[word.end() :]
    if typed.strip() and not texts:
        return None
    for parameter, part in zip(texts, _split(typed, texts), strict=False):
        if len(part.strip()) > (parameter.max_value or 6000):
            return None
        if part.strip():
            values[parameter.name] = part.strip()
    return None if any(p.required and p.name not in values for p in slash.parameters) else values


def _split(typed: str, texts: Sequence[app_commands.Parameter]) -> list[str]:
    """Divide what is typed between a command's one or two texts. Bars inside a text stay.

    Of two required texts, a bar ends the first. Of two optional ones only one is given: the
    first, or after an opening bar the second.
    """
    if len(texts) < 2:
        return [typed]
    bars = [match for match in _BARS.finditer(typed) if match["bar"]]
    if texts[1].required:
        bar = min(bars, key=_unlikeliness, default=None)
    else:
        bar = next((each for each in bars if not typed[: each.start()].strip()), None)
    if bar is None:
        return [typed]
    return [typed[: bar.start()].replace("\\|", "|"), typed[bar.end() :]]


def _unlikeliness(bar: re.Match[str]) -> tuple[bool, bool]:
    """Rank a bar as the end of a question: best after a question mark, then after a space."""
    before = bar.string[: bar.start()]
    return not before.rstrip().endswith(("?", "？")), not before[-1:].isspace()


def _value(ctx: Context, parameter: app_commands.Parameter, word: str) -> object:
    if parameter.choices:
        named = (c.value for c in parameter.choices if word.casefold() in _names(c))
        return next(named, None)
    if parameter.type is Option.integer and re.fullmatch(r"[0-9]{1,12}", word):
        least, most = parameter.min_value or 0, parameter.max_value or int(word)
        return int(word) if least <= int(word) <= most else None
    if parameter.type not in _MENTIONS or not ctx.guild:
        return None
    mention = re.fullmatch(rf"<{_MENTIONS[parameter.type]}(\d{{1,20}})>|(\d{{15,20}})", word)
    id = int(mention[1] or mention[2]) if mention else 0
    if id and parameter.type is Option.channel and not ctx.guild.get_role(id):
        return discord.Object(id)
    options = ctx.guild.roles if parameter.type is Option.role else ctx.guild.channels
    name = word.lstrip("#@").casefold()
    found = [each for each in options if each.id == id or each.name.casefold() == name]
    return found[0] if len(found) == 1 else None


def _names(choice: app_commands.Choice[Any]) -> list[str]:
    return [str(choice.value), *choice.name.casefold().split(" / ")]


def _usage(reply: Reply, slash: app_commands.Group | Slash) -> str:
    korean = reply.language == "ko"

    def name(english: str) -> str:
        return str(CATALOGS["ko"]["commands"].get(english, english)) if korean else english

    words, texts = [name(word) for word in slash.qualified_name.split()], 0
    for parameter in [] if isinstance(slash, app_commands.Group) else slash.parameters:
        shown = "·".join(_names(c)[-1 if korean else 0] for c in parameter.choices)
        shown = shown or name(parameter.name)
        if parameter.type is Option.integer and parameter.max_value:
            shown += f" {parameter.min_value}-{parameter.max_value}"
        elif parameter.type is Option.string and not parameter.choices:
            if texts and parameter.required:
                words.append("|")
            elif texts:
                forms = [words, [*words[:-1], "|", f"<{shown}>"]]
                return "\n".join(f"`{reply.prefix}{' '.join(form)}`" for form in forms)
            texts += 1
        words.append(f"<{shown}>" if parameter.required else f"[{shown}]")
    return f"`{reply.prefix}{' '.join(words)}`"
