"""Quote a member's words so that they stay text: no markup, pings, masked links or spoilers."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import discord

from s2v.search.keywords.highlights import Highlight, total_weight

SPOILER = "▒▒▒"
DESCRIPTION_LIMIT = 4096
"""The longest description of an embed, in UTF-16 units."""
_SHORTEST_LINE_UNITS = 20
_LONGEST_HOST_NAME = 40
_BOLD = "**"
_SHARE_FOR_WORDS = 0.7
"""Of an excerpt's room. Escapes and bold take the rest."""
_MOST_HIGHLIGHTS_TRIED = 200

_FENCE = re.compile(r"```(?:[a-z+]{1,12}\n)?")
_CODE_BLOCK = re.compile(r"(?<!\S)```[^`]+```")
_PAIRED_BARS = re.compile(r"\|\|.+?\|\|", re.DOTALL)
_OUTERMOST_BARS = re.compile(r"\|\|.*\|\|", re.DOTALL)
_CODE_ESCAPE_OR_STRAY_BAR = re.compile(r"[`\\]|\|\|\||://\S*\|\|\S")
# Control characters, and those that would turn the rest of the line right to left.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_TOKEN = re.compile(
    r"""
      <?(?P<url>https?://(?:[^\s<>\[\]()|`*\\"]|\([\w%,.'-]+\))+)>?
    | <(?P<kind>@[!&]?|\#|t:)(?P<id>\d{1,20})(?::[a-zA-Z])?>
    | <(?:a?(?P<emoji>:\w+:)|(?P<command>/[\w -]+):)\d+>
    | .
    """,
    re.VERBOSE,
)
_ANY_LINK = re.compile(
    r"""
    (?: [a-z][a-z+.-]{0,20}:// | (?<![\w.-]) (?=[\w-]{1,63}(?:\.[a-z]{2,20}){1,4}/[^\s…]) )
    (?P<host>[^\s/|<>()?\#]*) [^\s|<>]*
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
"""With any scheme, or with none: Discord makes a link of discord.gg/name."""
_MARKUP = re.compile(r"[\\*_~|`<>\[\]()]|^[#+-]")
_MENTION_OR_EMOJI = re.compile(r"<(?:@[!&]?|#|t:|a?:\w+:|/[\w -]+:)\d+(?::[a-zA-Z])?>")


class _Piece(NamedTuple):
    """A character, link or mention: where it is in its line, and how it is shown."""

    start: int
    stop: int
    text: str


def length(text: str) -> int:
    """Measure a text in UTF-16 units, which is never less than Discord counts."""
    return len(text.encode("utf-16-le", "replace")) // 2


def escape(text: str) -> str:
    """Make a text show as it is typed, and ping nobody.

    discord.py's own escaping lets a second masked link through, and unhides spoilers.
    """
    plain = _MARKUP.sub(r"\\\g<0>", _UNPRINTABLE.sub(" ", text))
    return plain.replace("@", "@\u200b")


def hosts_only(text: str) -> str:
    """Cut each link in a text to its host, which can't be clicked."""
    return _ANY_LINK.sub(
        lambda link: f"{link['host'].rpartition('@')[2][:_LONGEST_HOST_NAME]}/…", text
    )


def passage(text: str, guild: discord.Guild, limit: int) -> str:
    """Return the start of a message with its line breaks and its links whole."""
    lines: list[str] = []
    for line in _FENCE.sub("\n", hide_spoilers(text)).splitlines():
        room = limit - length("\n".join(lines)) - 1
        if room < _SHORTEST_LINE_UNITS:
            return "\n".join(lines) + "…"
        if shown := excerpt(line, guild, room, longest_link=room // 2):
            lines.append(shown)
    return "\n".join(lines)


def excerpt(
    text: str,
    guild: discord.Guild,
    limit: int,
    longest_link: int = 80,
    highlights_in: Callable[[str], Sequence[Highlight]] = lambda line: (),
) -> str:
    """Return a message as one line of at most `limit` units.

    That is its start, or else the stretch with the most highlights, which are in bold.
    """
    line = " ".join(_UNPRINTABLE.sub(" ", hide_spoilers(text)).split())
    marks = highlights_in(line)
    start = _best_start(line, marks, limit)
    bold = {position for mark in marks for position in range(mark.start, mark.stop)}

    shown = "…" if start else ""
    is_in_bold = False
    for piece in _pieces(line, guild, longest_link):
        if piece.stop <= start:
            continue
        is_bold = not piece.text.isspace() and not bold.isdisjoint(range(piece.start, piece.stop))
        switch = _BOLD if is_bold != is_in_bold else ""
        if length(shown + switch + piece.text + (_BOLD if is_bold else "")) >= limit:
            return shown + (_BOLD if is_in_bold else "") + "…"
        shown += switch + piece.text
        is_in_bold = is_bold
    return shown + (_BOLD if is_in_bold else "")


def suspect_excerpt(text: str, guild: discord.Guild, limit: int) -> str:
    """Like `excerpt`, with each link cut to its host, so that nobody opens a scam by mistake."""
    return excerpt(hosts_only(hide_spoilers(text)), guild, limit, longest_link=0)


def plain(text: str, limit: int) -> str:
    """Return the start of a message for where Discord shows no markup and fills in no mention."""
    unmarked = _MENTION_OR_EMOJI.sub(" ", _UNPRINTABLE.sub(" ", hide_spoilers(text)))
    line = " ".join(unmarked.split())[:limit]
    while length(line) > limit:
        line = line[:-1]
    return line.strip()


def hide_spoilers(text: str) -> str:
    """Replace each spoiler with a blank.

    Where code, escapes or stray bars make the pairing uncertain, hide the widest reading.
    """
    outside_code = _CODE_BLOCK.sub(" ", text)
    if "||" not in outside_code and "`" not in outside_code:
        return text
    is_certain = text.count("||") % 2 == 0 and not _CODE_ESCAPE_OR_STRAY_BAR.search(text)
    spoilers = _PAIRED_BARS if is_certain else _OUTERMOST_BARS
    return spoilers.sub(SPOILER, text)


def _best_start(line: str, marks: Sequence[Highlight], limit: int) -> int:
    """Return where an excerpt starts so as to show the most of the query's words."""
    reach = int(limit * _SHARE_FOR_WORDS)

    def weight_from(start: int) -> float:
        return total_weight(mark for mark in marks if start <= mark.start < start + reach)

    leads = [max(mark.start - reach // 4, 0) for mark in marks[:_MOST_HIGHLIGHTS_TRIED]]
    start = max([0, *leads], key=weight_from)
    next_space = line.find(" ", start, start + reach // 4)
    return next_space + 1 if start and next_space >= 0 else start


def _pieces(line: str, guild: discord.Guild, longest_link: int) -> Iterator[_Piece]:
    """Yield the line in pieces that must not be cut."""
    for token in _TOKEN.finditer(line):
        if token["url"]:
            text = _link(token["url"], longest_link)
        elif token["kind"]:
            text = _mention(token, guild)
        elif token[0].isalnum():
            text = token[0]  # most characters, and none of them needs escaping
        elif token[0] in "#+-" and token.start() > 0:
            text = token[0]  # these are markup only at the start of a line
        else:
            text = escape(token["emoji"] or token["command"] or token[0])
        yield _Piece(token.start(), token.end(), text)


def _link(url: str, longest: int) -> str:
    """Return a link without a preview, or only its host if it is too long."""
    if len(url) <= longest:
        return f"<{url}>"
    host = url.split("/")[2]
    return escape(host[:_LONGEST_HOST_NAME] + "/…")


def _mention(token: re.Match[str], guild: discord.Guild) -> str:
    """Return a mention of a channel, time, role or member as it is safe to show."""
    kind = token["kind"]
    mentioned_id = int(token["id"])
    if kind in ("#", "t:"):
        # Each reader's own client fills these in, so a hidden channel's name stays hidden.
        return token[0]
    if kind == "@&":
        role = guild.get_role(mentioned_id)
        return escape(f"@{role.name}") if role else token[0]
    # `MemberNames` looks up those who aren't cached. In an embed a mention pings nobody.
    member = guild.get_member(mentioned_id)
    return escape(f"@{member.display_name}") if member else f"<@{mentioned_id}>"
