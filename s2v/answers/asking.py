"""Tell what a message is doing: asking, instructing, thanking, or only saying something.

Chat often leaves out the question mark, and often asks by describing a problem.
"""

import tomllib
from enum import IntEnum
from pathlib import Path

import regex

from s2v.text.folding import MAX_CHARACTERS, fold
from s2v.text.passages import LONG, own_lines
from s2v.text.shorthand import spell_out


class Act(IntEnum):
    """The values are stored."""

    SAYS = 0
    ASKS = 1
    THANKS = 2
    INSTRUCTS = 3
    SHRUGS = 4
    """It has the same problem, or no idea."""


_PATTERNS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def _any_of(name: str) -> regex.Pattern[str]:
    lines = _PATTERNS[name].splitlines()
    return regex.compile("|".join(x if x.isascii() else x.replace(" ", " ?") for x in lines))


_SENTENCE_END = regex.compile(r"(?<=[.?!]) |(?<=[가-힣](?:요|니다)) ")
_TRAILING = regex.compile(r"[^\p{L}\p{N}?]+$")
_OPENING = regex.compile(
    r"^(?:(?:hi|hello|hey|yo|guys|all|everyone|so|ok|okay|also|and|but|um|sorry|btw|please"
    r"|quick question|question)\b\W*)+"
)
_QUESTION = _any_of("question")
_TIP = _any_of("tip")
_ASKING_WORD = _any_of("asking_word")
_TELLING = _any_of("telling")
_REQUEST = _any_of("request")
_PROBLEM = _any_of("problem")
_SETTLED_OR_ADVICE = _any_of("settled_or_advice")
_INSTRUCTION = _any_of("instruction")
_THANKS = _any_of("thanks")
_RESERVATION = _any_of("reservation")
_SHRUG = _any_of("shrug")


def own_words(text: str) -> str:
    """Return a message in standard words, without what was pasted into it."""
    folded = fold(text)
    if len(folded) > LONG:
        folded = " ".join(own_lines(text[:MAX_CHARACTERS], len(folded)))
    return spell_out(folded.replace("’", "'"))


def act_of(text: str) -> Act:
    words = own_words(text)
    trimmed = (_TRAILING.sub("", each) for each in _SENTENCE_END.split(words))
    sentences = [_OPENING.sub("", sentence) for sentence in trimmed]
    if _TIP.search(words):
        return Act.SAYS
    if any(map(_is_question, sentences)):
        return Act.ASKS
    if any(map(_THANKS.search, sentences)) and not _RESERVATION.search(words):
        asks_too = any(_REQUEST.search(s) and not _THANKS.search(s) for s in sentences)
        return Act.ASKS if asks_too else Act.THANKS
    if _SHRUG.match(words):
        return Act.SHRUGS
    if any(map(_REQUEST.search, sentences)):
        return Act.ASKS
    if any(map(_PROBLEM.search, sentences)) and not any(map(_SETTLED_OR_ADVICE.search, sentences)):
        return Act.ASKS
    if len(words) < 40 and _SHRUG.search(words):
        return Act.SHRUGS
    return Act.INSTRUCTS if any(map(_INSTRUCTION.search, sentences)) else Act.SAYS


def _is_question(sentence: str) -> bool:
    if _QUESTION.search(sentence):
        return True
    word = _ASKING_WORD.search(sentence)
    return bool(word) and not _TELLING.search(sentence)
