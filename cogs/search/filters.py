"""Take filters such as `days:30` out of a search's text, however they are typed.

What looks like a filter and can't be understood is explained, and never searched for as text.
"""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from difflib import get_close_matches

import discord

from s2v.search.keywords.phrases import is_pasted
from s2v.text.keyboard import to_english
from s2v_cogs.access import channels, members
from s2v_cogs.refusal import Refusal
from s2v_cogs.search.pages import MAX_COUNT, MAX_DAYS, Search
from s2v_cogs.ui import arguments, option_values
from s2v_cogs.ui.language import KOREAN_NAMES
from s2v_cogs.ui.reply import Reply

_OPTIONS = ("channel", "author", "days", "count", "answered")
_NAMES = {option: option for option in _OPTIONS} | {KOREAN_NAMES[each]: each for each in _OPTIONS}
_OTHER_NAMES = {"in": "channel", "from": "author", "갯수": "count", "답변": "answered"}
_POSSIBLE_NAMES = {
    **dict.fromkeys(["user", "by", "유저", "글쓴이", "사용자"], "author"),
    **dict.fromkeys(["since", "date", "날짜"], "days"),
    **dict.fromkeys(["limit", "top"], "count"),
}
"""These are filters only before a value that can be understood."""
_NAMES_BY_KEYS = {to_english(name): option for name, option in _NAMES.items()}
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
    | (?<!\S) \(? (?P<name>[A-Za-z가-힣]+) (?P<sign>[ ]?[:：=](?!//)[ ]?)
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
    named = [typed for typed in _FILTER.finditer(text) if typed["name"]]
    # Looking a member up takes a request, so only the last name counts.
    authors = [typed for typed in named if _option_named(typed["name"].casefold()) == "author"]
    for typed in named:
        if typed in authors[:-1]:
            continue
        if filtered := await _applied(reply, search, typed, is_pasted(text)):
            search = filtered
            kept.append(text[kept_from : typed.start()].rstrip(" "))
            kept_from = typed.end()
    return replace(search, text="".join([*kept, text[kept_from:]]).strip())


def has_unknown_filter(text: str) -> bool:
    """Whether a text that its filters were taken out of still has what may be meant as one."""
    names = (typed["name"] for typed in _FILTER.finditer(text) if typed["value"])
    return not is_pasted(text) and any(names)


async def _applied(
    reply: Reply, search: Search, typed: re.Match[str], is_in_paste: bool
) -> Search | None:
    """Return the search with one filter applied, or None if that is ordinary text after all."""
    name = typed["name"].casefold()
    value = typed["value"].removesuffix(")") if typed[0].startswith("(") else typed["value"]
    is_tight = typed["sign"] in ":：" and bool(value)
    if is_in_paste and not (name in _NAMES and (is_tight or value.startswith("<"))):
        return None
    if name in _DISCORDS_OWN and is_tight:
        raise Refusal("unknown_filter", name=name)
    if not (option := _option_named(name)):
        return None
    # In code, "count = 3" is no filter.
    if "=" in typed["sign"] and (name.isascii() or name not in _NAMES):
        return None
    try:
        return await _READERS[option](reply, search, value)
    except Refusal as refusal:
        is_surely_a_filter = name in _NAMES or (name in _OTHER_NAMES and is_tight)
        is_out_of_range = name in _NAMES and refusal.key == "bad_filter"
        if is_out_of_range or (is_surely_a_filter and not is_in_paste):
            raise
        return None


def _option_named(name: str) -> str | None:
    """Return the option that a name stands for, even with a slip in it."""
    if option := _NAMES.get(name) or _OTHER_NAMES.get(name) or _POSSIBLE_NAMES.get(name):
        return option
    keys = to_english(name)
    for near in get_close_matches(keys, _NAMES_BY_KEYS, n=1, cutoff=_NEAR_NAME_RATIO):
        if near[0] == keys[0] and len(keys) <= len(near) + 1:
            return _NAMES_BY_KEYS[near]
    return None


async def _channel(reply: Reply, search: Search, value: str) -> Search:
    channel_id = option_values.id_in(value, option_values.CHANNEL_MENTION)
    if channel_id is None:
        channel_id = await _channel_named(reply, value.strip('"#').casefold())
    return replace(search, within=await arguments.channel(reply, channel_id))


async def _channel_named(reply: Reply, name: str) -> int:
    """Return the one visible channel with a name, or else with it in its name: 💬┃자유-게시판.

    A hidden channel's name gets the answer of one that doesn't exist.
    """
    guild = reply.guild
    spellings = {name, name.replace(" ", "-")}
    public_threads = [thread for thread in guild.threads if not thread.is_private()]
    kinds: list[Sequence[channels.Source | discord.CategoryChannel]] = [
        channels.channels_of(guild),
        guild.categories,
        public_threads,
    ]
    for candidates in kinds:
        names = {each.id: each.name.casefold() for each in candidates}
        near_ids = [id for id in names if name and any(each in names[id] for each in spellings)]
        mentions = await reply.mentions(near_ids)
        visible_ids = [id for id in near_ids if mentions[id] == f"<#{id}>"]
        found = [id for id in visible_ids if names[id] in spellings] or visible_ids
        if len(found) == 1:
            return found[0]
        if found:
            break
    raise Refusal("filter_channel")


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
