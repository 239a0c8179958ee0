"""Why honest members post the same thing: small talk, commands, quotes, forms and pasted logs."""

import tomllib
from pathlib import Path

import regex

from s2v.text.disguises import skeleton, without_markup
from s2v.text.folding import fold
from s2v.text.passages import LOG_MARK, own_lines

_PHRASES = tomllib.loads(Path(__file__).with_name("phrases.toml").read_text("utf-8"))


def _any_of(name: str) -> regex.Pattern[str]:
    """Match English phrases as whole words, and Korean ones with the rest of their word."""
    patterns = [
        rf"\b{phrase.replace('*', '[a-z]*')}\b" if phrase.isascii() else rf"{phrase}\S{{0,6}}"
        for phrase in _PHRASES[name]
    ]
    return regex.compile("|".join(patterns).replace(" ", " ?"))


_LURE = regex.compile("|".join(map(skeleton, _PHRASES["lures"])))
_PROMOTION = regex.compile("|".join(map(skeleton, _PHRASES["promotions"])))
_EVERYDAY_HOSTS = tuple(f".{host}" for host in _PHRASES["everyday_hosts"])
_COURTESY, _OCCASION, _PADDING = map(_any_of, ("courtesies", "occasions", "padding"))
_BESIDE_COURTESY, _BESIDE_OCCASION = 22, 60
"""Letters and jamo that may stand beside one: a name, or a wish."""

_COMMAND = regex.compile(r"\s*(?:[a-z]{1,3}[!?]|[!/?.$%;+=~&,>-]{1,2}|pls |owo )\p{L}[\w-]*(?!\S)")
_BORROWED = regex.compile(r"^ *>>> .*|^ *> [^\n]*|```.*?```", regex.MULTILINE | regex.DOTALL)
_ADDRESSEE = regex.compile(r"^[!-~]{2,32}[:,] ")
_LABEL = regex.compile(
    r"""
      (?: ^ | (?<=[ ][/|][ ]|,[ ]) ) [^\n:：/|,]{0,39} \p{L}[^\n:：/|,]{1,20} [:：](?!//)  # Age: 20
    | ^[ ]* (?: \#{1,3}[ ][^\n]{1,100} | \*\*[^\n*]{1,100}\*\* | [\[【][^\n\]】]{1,40}[\]】](?!\() )
    | ^[ ]* (?: \d\d?[.)] | [-*•] | q\d?[.:] ) [^\n?]{1,150}\?                           # 1. Why?
    | ^[ ]* (?: \p{L}+[ ]){1,2}[-=][ ]                                                   # Age - 20
    """,
    regex.VERBOSE | regex.MULTILINE | regex.IGNORECASE,
)


def has_lure(letters: str) -> bool:
    """Judge a skeleton."""
    return bool(_LURE.search(letters))


def is_promotion(letters: str) -> bool:
    return bool(_PROMOTION.search(letters))


def is_everyday_host(host: str) -> bool:
    return f".{host}".endswith(_EVERYDAY_HOSTS)


def is_command(text: str) -> bool:
    return bool(_COMMAND.match(text))


def is_small_talk(text: str) -> bool:
    folded = fold(text)
    rest, occasions = _OCCASION.subn("", folded)
    rest, courtesies = _COURTESY.subn("", rest)
    most = _BESIDE_OCCASION if occasions else _BESIDE_COURTESY
    return bool(occasions or courtesies) and len(skeleton(_PADDING.sub("", rest))) <= most


def without_borrowed(text: str) -> str:
    """Drop quotes, code blocks and the lines of a log."""
    text = _BORROWED.sub("\n", text)
    # A mention or an emoji at the start of a line would pass for the <nickname> of a chat log.
    lines = without_markup(text).casefold().split("\n")
    if any(map(LOG_MARK.search, lines)):
        return "\n".join(own_lines(text, len(fold(text))))
    return text


def without_labels(text: str) -> str:
    """Keep only the answers of a filled-in form, or what follows the name of who is addressed."""
    answers, labels = _LABEL.subn(" ", text)
    return answers if labels >= 2 else _ADDRESSEE.sub("", text)
