"""The text in what a message carries: its embeds, its poll, and the names of its files."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

import discord

_AUTOMATIC_NAME = re.compile(
    r"""
    (?: image | img | unknown | untitled | file | download | photo | video | pxl | dsc | message
      | voice-message | screen.?(?:shot|recording) | kakaotalk(?:_photo)?
      | 스크린샷 | 캡처 | 화면.캡처 | (?=.*\d) [0-9a-f-]{16,} | (?=[\d\W_]{10}|\d\d?$) )
    (?: [\W\d_]+ | (?<![a-z]) (?:at|am|pm|오전|오후) (?![a-z]) )*+
    """,
    re.IGNORECASE | re.VERBOSE,
)
"""What a phone or Discord calls a file that nobody named."""
_SPOILER_PREFIX = "SPOILER_"


def of_embeds(message: discord.Message | discord.MessageSnapshot) -> str:
    """Return a line for each text in a webhook's or a bot's embeds and components."""
    lines: list[str | None] = []
    for embed in message.embeds:
        if embed.type == "rich":  # the others are previews of links
            lines += [embed.author.name, embed.title, embed.description]
            lines += [f"{field.name}: {field.value}" for field in embed.fields]
            lines += [embed.footer.text, embed.url]
    lines += _displayed(message.components)
    return "\n".join(filter(None, lines))


def of_poll(message: discord.Message) -> str:
    if not message.poll:
        return ""
    answers = [answer.text for answer in message.poll.answers]
    return " / ".join(filter(None, [message.poll.question, *answers]))


def of_files(message: discord.Message) -> str:
    """Return the names that someone gave to a message's files."""
    names = []
    for file in message.attachments:
        path = PurePosixPath(file.filename.removeprefix(_SPOILER_PREFIX))
        # Discord drops Korean from a file's name, and keeps the original as its title.
        stem = (file.title or path.stem).removesuffix(path.suffix)
        if not _AUTOMATIC_NAME.fullmatch(stem):
            name = (stem + path.suffix).replace("|", " ")
            names.append(f"||{name}||" if file.is_spoiler() else name)
    return " / ".join(names)


def _displayed(components: Iterable[discord.Component]) -> Iterator[str]:
    for component in components:
        if isinstance(component, discord.TextDisplay):
            yield component.content
        elif isinstance(component, discord.Container) and component.spoiler:
            yield from (f"||{text}||" for text in _displayed(component.children))
        elif isinstance(component, discord.Container | discord.SectionComponent):
            yield from _displayed(component.children)
