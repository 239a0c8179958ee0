"""Quote a member's words so that they stay text: no markup, pings, masked links or spoilers."""

import re
from collections.abc import Iterator

import discord

SPOILER = "▒▒▒"
DESCRIPTION_LIMIT = 4096
"""The longest description of an embed, in UTF-16 units."""
_SHORTEST_LINE_UNITS = 20
_LONGEST_HOST_NAME = 40

_FENCE = re.compile(r"```(?:[a-z+]{1,12}\n)?")
_PAIRED_BARS = re.compile(r"\|\|.+?\|\|", re.DOTALL)
_OUTERMOST_BARS = re.compile(r"\|\|.*\|\|", re.DOTALL)
_CODE_ESCAPE_OR_STRAY_BAR = re.compile(r"[`\\]|\|\|\||://\S*\|\|\S")
# Control characters, and those that would turn the rest of the line right to left.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_TOKEN = re.compile(
    r"""
      <?(?P<url>https?://[^\s<>\[\]()|`*\\"]+)>?
    | <(?P<kind>@[!&]?|\#|t:)(?P<id>\d{1,20})(?::[a-zA-Z])?>
    | <(?:a?(?P<emoji>:\w+:)|(?P<command>/[\w -]+):)\d+>
    | .
    """,
    re.VERBOSE,
)
_MARKUP = re.compile(r"[\\*_~|`<>\[\]()]|^[#+-]")


def length(text: str) -> int:
    """Measure a text in UTF-16 units, which is never less than Discord counts."""
    return len(text.encode("utf-16-le", "replace")) // 2


def escape(text: str) -> str:
    """Make a text show as it is typed, and ping nobody.

    discord.py's own escaping lets a second masked link through, and unhides spoilers.
    """
    plain = _MARKUP.sub(r"\\\g<0>", _UNPRINTABLE.sub(" ", text))
    return plain.replace("@", "@\u200b")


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


def excerpt(text: str, guild: discord.Guild, limit: int, longest_link: int = 80) -> str:
    """Return the start of a message as one line of at most `limit` units."""
    line = " ".join(_UNPRINTABLE.sub(" ", hide_spoilers(text)).split())
    pieces: list[str] = []
    used = 0
    for piece in _pieces(line, guild, longest_link):
        used += length(piece)
        if used >= limit:
            return "".join(pieces) + "…"
        pieces.append(piece)
    return "".join(pieces)


def hide_spoilers(text: str) -> str:
    """Replace each spoiler with a blank.

    Where code, escapes or stray bars make the pairing uncertain, hide the widest reading.
    """
    is_certain = text.count("||") % 2 == 0 and not _CODE_ESCAPE_OR_STRAY_BAR.search(text)
    spoilers = _PAIRED_BARS if is_certain else _OUTERMOST_BARS
    return spoilers.sub(SPOILER, text)


def _pieces(line: str, guild: discord.Guild, longest_link: int) -> Iterator[str]:
    """Yield the line in pieces that must not be cut."""
    for token in _TOKEN.finditer(line):
        if token["url"]:
            yield _link(token["url"], longest_link)
        elif token["kind"]:
            yield _mention(token, guild)
        elif token[0] in "#+-" and token.start() > 0:
            yield token[0]  # these are markup only at the start of a line
        else:
            yield escape(token["emoji"] or token["command"] or token[0])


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
