"""Take filters such as `days:30` out of a search's text, however they are typed.

What looks like a filter and can't be understood is explained, and never searched for as text.
"""

import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from difflib import get_close_matches

import discord

from s2v.search.keywords.phrases import is_pasted
from s2v_cogs.access import channels, members
from s2v_cogs.refusal import Refusal
from s2v_cogs.search.pages import MAX_COUNT, MAX_DAYS, Search
from s2v_cogs.ui import arguments, option_values
from s2v_cogs.ui.language import KOREAN_NAMES
from s2v_cogs.ui.reply import Reply

_OPTIONS = ("channel", "author", "days", "count", "answered")
_NAMES = {option: option for option in _OPTIONS} | {KOREAN_NAMES[each]: each for each in _OPTIONS}
_OTHER_NAMES = {"in": "channel", "from": "author", "갯수": "count", "답변": "answered"}
_DISCORDS_OWN = ("has", "before", "after", "during", "mentions", "pinned")
_NEAR_NAME_RATIO = 0.8

_DAYS_IN = {
    **dict.fromkeys(["", "d", "day", "days", "일", "today", "오늘", "하루"], 1),
    **dict.fromkeys(["yesterday", "어제", "이틀"], 2),
    **dict.fromkeys(["w", "week", "weeks", "주", "주일", "일주일"], 7),
    **dict.fromkeys(["mo", "month", "months", "달", "개월", "한달"], 30),
    **dict.fromkeys(["y", "year", "years", "년", "일년"], 365),
}
_TRUTHS = {
    **dict.fromkeys(["yes", "y", "true", "1", "예", "네", "응", "있음"], True),
    **dict.fromkeys(["no", "n", "false", "0", "아니오", "아니요", "아니"], False),
}
_FILTER = re.compile(
    r"""
      ["“][^"“”]*["”]    # a phrase, in which nothing is a filter
    | (?<!\S) (?P<name>[A-Za-z가-힣]+) [:：] (?!//) (?P<space>[ ]?)
      (?P<value> "[^"]+" | \d+[ ](?:days?|weeks?|months?|years?|일|주|개월|년)(?!\S) | \S* )
    """,
    re.VERBOSE,
)
_PERIOD = re.compile(r"(?:최근)?(?P<number>\d{0,9}) ?(?P<unit>\D*?)(?:간|동안)?")
_COUNT = re.compile(r"(\d{1,9})개?")
_USER_MENTION = re.compile(r"<@!?(\d{1,20})>")


async def with_typed_filters(reply: Reply, search: Search) -> Search:
    """Return a search with the filters in its text applied, and taken out of that."""
    text = search.text
    kept = []
    kept_from = 0
    for typed in _FILTER.finditer(text):
        if typed["name"] and (filtered := await _applied(reply, search, typed, is_pasted(text))):
            search = filtered
            kept.append(text[kept_from : typed.start()].rstrip(" "))
            kept_from = typed.end()
    return replace(search, text="".join([*kept, text[kept_from:]]).strip())


async def _applied(
    reply: Reply, search: Search, typed: re.Match[str], is_in_paste: bool
) -> Search | None:
    """Return the search with one filter applied, or None if that is ordinary text after all."""
    name = typed["name"].casefold()
    value = typed["value"]
    is_tight = not typed["space"] and bool(value)
    if is_in_paste and not (name in _NAMES and (is_tight or value.startswith("<"))):
        return None
    if name in _DISCORDS_OWN and is_tight:
        raise Refusal("unknown_filter", name=name)
    near_names = get_close_matches(name, _NAMES, n=1, cutoff=_NEAR_NAME_RATIO)
    near_name = near_names[0] if near_names and near_names[0][0] == name[0] else ""
    option = _NAMES.get(name) or _OTHER_NAMES.get(name) or _NAMES.get(near_name)
    if not option or not (name in _NAMES or is_tight):
        return None
    try:
        return await _READERS[option](reply, search, value)
    except Refusal as refusal:
        is_surely_a_filter = (name in _NAMES or name in _OTHER_NAMES) and not is_in_paste
        if is_surely_a_filter or refusal.key == "bad_filter":
            raise
        return None


async def _channel(reply: Reply, search: Search, value: str) -> Search:
    channel_id = option_values.id_in(value, option_values.CHANNEL_MENTION)
    if channel_id is None:
        guild = reply.guild
        candidates = [*channels.channels_of(guild), *guild.categories]
        named_ids = [each.id for each in option_values.named(candidates, value)]
        # A hidden channel's name gets the answer of one that doesn't exist.
        mentions = await reply.mentions(named_ids)
        visible_ids = [id for id in named_ids if mentions[id] == f"<#{id}>"]
        if len(visible_ids) != 1:
            raise Refusal("filter_channel")
        (channel_id,) = visible_ids
    return replace(search, within=await arguments.channel(reply, channel_id))


async def _author(reply: Reply, search: Search, value: str) -> Search:
    author_id = option_values.id_in(value, _USER_MENTION)
    name = value.strip('"').removeprefix("@")
    if author_id is None and name.casefold() in ("me", "나"):
        author_id = reply.user.id
    if author_id is None:
        found: list[discord.Member] = await members.named(reply.guild, name) if name else []
        if len(found) != 1:
            raise Refusal("filter_author")
        author_id = found[0].id
    return replace(search, author_id=author_id)


async def _days(reply: Reply, search: Search, value: str) -> Search:
    period = _PERIOD.fullmatch(value.casefold())
    if not value or not period or period["unit"] not in _DAYS_IN:
        raise Refusal("filter_days")
    days = int(period["number"] or 1) * _DAYS_IN[period["unit"]]
    return replace(search, days=_within(days, MAX_DAYS))


async def _count(reply: Reply, search: Search, value: str) -> Search:
    if not (count := _COUNT.fullmatch(value)):
        raise Refusal("filter_count", most=MAX_COUNT)
    return replace(search, count=_within(int(count[1]), MAX_COUNT))


async def _answered(reply: Reply, search: Search, value: str) -> Search:
    if value.casefold() not in _TRUTHS:
        raise Refusal("filter_answered")
    return replace(search, answered=_TRUTHS[value.casefold()])


def _within(number: int, most: int) -> int:
    if not 1 <= number <= most:
        raise Refusal("bad_filter", most=MAX_COUNT, days=MAX_DAYS)
    return number


_READERS: dict[str, Callable[[Reply, Search, str], Awaitable[Search]]] = {
    "channel": _channel,
    "author": _author,
    "days": _days,
    "count": _count,
    "answered": _answered,
}
