"""The ways of typing a command's options after the prefix. Each reader is one way.

A reader returns the options by name, as the slash command's callback takes them. It raises
`Mistyped` to have the usage shown, or a `Refusal` that says more.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import discord
from discord import AppCommandOptionType as OptionType

from s2v_cogs.access import channels
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui import option_values, text_splitting
from s2v_cogs.ui.option_values import Mistyped, Option, SlashCommand
from s2v_cogs.ui.reply import Context

Options = dict[str, object]
Reader = Callable[[Context, SlashCommand, str], Options]

_LONGEST_TEXT = 6000
"""Discord's limit for a text option that sets none."""


def in_any_order(context: Context, slash: SlashCommand, typed: str) -> Options:
    """Read channels, roles, numbers and choices in any order, and then the texts.

    For example `!s2v review groups general 3`, or `!s2v answers edit 1 a new answer`. A value may
    follow its option's name, as in `days:3`.
    """
    options: Options = {}
    for option in slash.parameters:
        if option.type is OptionType.attachment and context.message.attachments:
            options[option.name] = context.message.attachments[0]

    rest = typed.strip()
    while rest:
        unset = [option for option in slash.parameters if option.name not in options]
        leading = _leading_value(rest, unset, context.guild)
        if leading is None:
            break
        options[leading.option_name] = leading.value
        rest = leading.rest

    options |= _texts(slash, rest)
    if any(option.required and option.name not in options for option in slash.parameters):
        raise Mistyped
    return options


def ignoring_the_rest(context: Context, slash: SlashCommand, typed: str) -> Options:
    """Run a command that has no options, whatever follows it: `!mydata forget me please`."""
    return {}


def channel_or_role(context: Context, slash: SlashCommand, typed: str) -> Options:
    """Read the whole line as one mention, id or name: `!s2v index on Help Desk`.

    A typo is refused, never taken to mean the whole server.
    """
    guild = context.guild
    if not typed or not guild:
        return {}
    for option in slash.parameters:
        unlabelled = option_values.without_label(option, typed)
        is_labelled = unlabelled != typed
        if not is_labelled:
            continue
        value = option_values.value_of(option, unlabelled, guild)
        if value is None:
            raise Refusal("unknown_target")
        return {option.name: value}

    mentioned_id = option_values.id_in(typed, option_values.CHANNEL_MENTION)
    if mentioned_id is None:
        mentioned_id = option_values.id_in(typed, option_values.ROLE_MENTION)
    if mentioned_id is not None:
        role = guild.get_role(mentioned_id)
        return {"role": role} if role else {"channel": discord.Object(mentioned_id)}

    candidates: list[discord.abc.GuildChannel | discord.Role] = [
        *channels.channels_of(guild),
        *guild.categories,
        *guild.roles,
    ]
    found = option_values.named(candidates, typed)
    if len(found) != 1:
        raise Refusal("ambiguous_target" if found else "unknown_target")
    return {"role" if isinstance(found[0], discord.Role) else "channel": found[0]}


def pair_of_texts(context: Context, slash: SlashCommand, typed: str) -> Options:
    """Read two texts of equal standing: `!compare one text | another`."""
    pair = text_splitting.split_pair(typed)
    if not pair:
        raise Mistyped
    return {option.name: text for option, text in zip(slash.parameters, pair, strict=True)}


def question_and_answer(context: Context, slash: SlashCommand, typed: str) -> Options:
    """Read `a question | its answer`, of which the slash form would ask for either in a form."""
    texts = _fitting(slash.parameters, text_splitting.split_after_question(typed))
    if len(texts) < len(slash.parameters):
        raise Mistyped
    return texts


def whole_text(context: Context, slash: SlashCommand, typed: str) -> Options:
    """Give the whole line, even an empty one, to the command's first option."""
    return {slash.parameters[0].name: typed.strip()}


def word_and_meaning(context: Context, slash: SlashCommand, typed: str) -> Options:
    """Read `word = its meaning`. After a single word, the sign may be left out."""
    texts = re.split(r"[=|]", typed, maxsplit=1)
    if len(texts) == 1:
        texts = typed.split(maxsplit=1)
    if len(texts) != len(slash.parameters):
        raise Mistyped
    return {option.name: text.strip() for option, text in zip(slash.parameters, texts, strict=True)}


@dataclass(frozen=True)
class _LeadingValue:
    """An option's value at the start of a line, and what follows it."""

    option_name: str
    value: object
    rest: str


def _leading_value(
    line: str, unset: Sequence[Option], guild: discord.Guild | None
) -> _LeadingValue | None:
    """Try the whole line before its first word, since a name may have spaces in it."""
    first_word = line.split(maxsplit=1)[0]
    for start in (line, first_word):
        for option in unset:
            unlabelled = option_values.without_label(option, start)
            value = option_values.value_of(option, unlabelled, guild)
            if value is not None:
                return _LeadingValue(option.name, value, line.removeprefix(start).lstrip())
    return None


def _texts(slash: SlashCommand, typed: str) -> Options:
    """Divide the end of the line between a command's one or two texts."""
    text_options = [option for option in slash.parameters if option_values.is_free_text(option)]
    if typed and not text_options:
        raise Mistyped
    parts = [typed] if len(text_options) < 2 else text_splitting.split_at_opening_bar(typed)
    return _fitting(text_options, parts)


def _fitting(text_options: Sequence[Option], parts: Sequence[str]) -> Options:
    """Give each option its part, unless that is empty. One that is too long is a mistake."""
    texts: Options = {}
    for option, part in zip(text_options, parts, strict=False):
        text = option_values.without_label(option, part).strip()
        if len(text) > (option.max_value or _LONGEST_TEXT):
            raise Mistyped
        if text:
            texts[option.name] = text
    return texts
