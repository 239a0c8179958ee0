"""Recognise what honest members repeat: small talk, commands, quotes, forms and pasted logs.

None of these excuses an advert.
"""

import tomllib
from collections.abc import Iterable
from pathlib import Path

import regex

from s2v.text.disguises import skeleton, without_markup
from s2v.text.folding import fold
from s2v.text.passages import LOG_MARK, own_lines

_MAX_LETTERS_BESIDE_COURTESY = 22
"""Room for a name beside "hello". Each jamo counts as a letter."""
_MAX_LETTERS_BESIDE_OCCASION = 60
"""Room for a wish beside "happy birthday"."""
_MIN_LABELS_IN_FORM = 2
_MIN_COMMENT_LETTERS = 6


def _any_of(phrases: Iterable[str]) -> regex.Pattern[str]:
    """Compile a pattern that matches any of the phrases, with or without their spaces."""
    patterns = []
    for phrase in phrases:
        if phrase.isascii():
            words = phrase.replace("*", "[a-z]*")
            patterns.append(rf"\b{words}\b")
        else:
            # A Korean phrase is a stem, so the match takes in the ending that follows it.
            patterns.append(rf"{phrase}\S{{0,6}}")
    return regex.compile("|".join(patterns).replace(" ", " ?"))


_PHRASES = tomllib.loads(Path(__file__).with_name("phrases.toml").read_text("utf-8"))
_COURTESY = _any_of(_PHRASES["courtesies"])
_OCCASION = _any_of(_PHRASES["occasions"])
_SCAM_TALK = _any_of(_PHRASES["scam_talk"])
_PADDING = _any_of(_PHRASES["padding"])

_COMMAND = regex.compile(r"\s*(?:[a-z]{1,3}[!?]|[!/?.$%;+=~&,>-]{1,2}|pls |owo )\p{L}[\w-]*(?!\S)")
"""A common bot prefix and a command's name: "!rank", "t!daily" or "pls beg"."""
_QUOTE_OR_CODE = regex.compile(r"^ *>>> .*|^ *> [^\n]*|```.*?```", regex.MULTILINE | regex.DOTALL)
_ADDRESSEE = regex.compile(r"^[!-~]{2,32}[:,] ")
"""The name that opens "alice: try this"."""
_LABEL = regex.compile(
    r"""
      (?: ^ | (?<=[ ][/|][ ]|,[ ]) ) [^\n:：/|,]{0,39} \p{L}[^\n:：/|,]{1,20} [:：](?!//)  # Age: 20
    | ^[ ]* (?: \#{1,3}[ ][^\n]{1,100} | \*\*[^\n*]{1,100}\*\* | [\[【][^\n\]】]{1,40}[\]】](?!\() )
    | ^[ ]* (?: \d\d?[.)] | [-*•] | q\d?[.:] ) [^\n?]{1,150}\?                           # 1. Why?
    | ^[ ]* (?: \p{L}+[ ]){1,2}[-=][ ]                                                   # Age - 20
    """,
    regex.VERBOSE | regex.MULTILINE | regex.IGNORECASE,
)
"""The part of a form that everyone copies: a field's name, a heading or a numbered question."""


def is_command(text: str) -> bool:
    """Whether a message is a command to some bot."""
    return bool(_COMMAND.match(text))


def is_small_talk(text: str) -> bool:
    """Whether a message is a greeting, thanks or a congratulation, and little else."""
    rest, occasions = _OCCASION.subn("", fold(text))
    rest, courtesies = _COURTESY.subn("", rest)
    if not occasions and not courtesies:
        return False
    other_letters = skeleton(_PADDING.sub("", rest))
    allowed = _MAX_LETTERS_BESIDE_OCCASION if occasions else _MAX_LETTERS_BESIDE_COURTESY
    return len(other_letters) <= allowed


def has_log(text: str) -> bool:
    """Whether a message has lines of a log or a stack trace."""
    # A mention or an emoji at the start of a line would pass for the <nickname> of a chat log.
    lines = without_markup(text).casefold().split("\n")
    return any(LOG_MARK.search(line) for line in lines)


def speaks_of_scams(text: str) -> bool:
    """Whether a message has a word with which members warn of a scam, or ask if it is one."""
    return bool(_SCAM_TALK.search(fold(text)))


def has_quote(text: str) -> bool:
    return bool(_QUOTE_OR_CODE.search(text))


def has_quote_and_comment(text: str) -> bool:
    """Whether a message has a quote or a code block, and words of its writer's own beside it."""
    comment, quotes = _QUOTE_OR_CODE.subn("\n", text)
    return quotes > 0 and len(skeleton(comment)) > _MIN_COMMENT_LETTERS


def without_quoted(text: str) -> str:
    """Drop what the writer took from elsewhere: quotes, code blocks and the lines of a log."""
    text = _QUOTE_OR_CODE.sub("\n", text)
    if has_log(text):
        return "\n".join(own_lines(text, len(fold(text))))
    return text


def without_labels(text: str) -> str:
    """Keep only the answers of a filled-in form, or what follows the name of who is addressed."""
    # A label has a colon or starts a line, and counting those is far quicker than finding it.
    most_labels = text.count(":") + text.count("：") + text.count("\n") + 1
    if most_labels >= _MIN_LABELS_IN_FORM:
        answers, labels = _LABEL.subn(" ", text)
        if labels >= _MIN_LABELS_IN_FORM:
            return answers
    return _ADDRESSEE.sub("", text)
