"""Tell what a message is doing: asking, instructing, thanking, or only saying something.

Chat often leaves out the question mark, and often asks by describing a problem.
"""

import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path

import regex

from s2v.records.conversation import Act
from s2v.text.folding import MAX_CHARACTERS, fold
from s2v.text.passages import LONG, own_lines
from s2v.text.shorthand import spell_out

_PATTERNS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def _any_of(name: str) -> regex.Pattern[str]:
    lines = _PATTERNS[name].replace("{command}", _PATTERNS["command"]).splitlines()
    return regex.compile("|".join(x if x.isascii() else x.replace(" ", " ?") for x in lines))


_SENTENCE_END = regex.compile(r"(?<=[.?!]) |(?<=[가-힣](?:요|니다)) ")
_TRAILING = regex.compile(r"[^\p{L}\p{N}?]+$")
_OPENING = regex.compile(
    r"^(?:(?:hi|hello|hey|yo|guys|all|everyone|so|ok|okay|also|and|but|um|sorry|btw|please"
    r"|quick question|question)\b\W*)+"
)
_QUESTION = _any_of("question")
_MAYBE_QUESTION = _any_of("maybe_question")
_UNSURE = _any_of("unsure")
_COURTESY = _any_of("courtesy")
_TIP = _any_of("tip")
_THEN_ADVICE = _any_of("then_advice")
_ASKING_WORD = _any_of("asking_word")
_TELLING = _any_of("telling")
_REQUEST = _any_of("request")
_PROBLEM = _any_of("problem")
_NO_NEGATION = _any_of("no_negation")
_OWN_PROBLEM = _any_of("own_problem")
_SETTLED_OR_ADVICE = _any_of("settled_or_advice")
_INSTRUCTION = _any_of("instruction")
_THANKS = _any_of("thanks")
_RESERVATION = _any_of("reservation")
_RESIGNATION = _any_of("resignation")
_ACCEPTANCE = _any_of("acceptance")
_NO_IDEA = _any_of("no_idea")
_ME_TOO = _any_of("me_too")
_ECHO = _any_of("echo")
_REFERRAL = _any_of("referral")
_ADVICE = _any_of("advice")
_IN_VAIN = _any_of("in_vain")
_POINTER = regex.compile(r"https?://(?!\S*(?:tenor|giphy)\.com/)|<#\d+>|`[^`\n]+`")
"""A link, a channel or a command, which folding hides. A GIF points to nothing."""


def own_words(text: str) -> str:
    """Return a message in standard words, without its courtesies or what was pasted into it."""
    return _without_courtesies(_written(text))


def act_of(text: str) -> Act:
    """Return what a message is doing, judged by itself alone."""
    written = _written(text)
    words = _without_courtesies(written)
    sentences = _sentences(words)
    if written and not any(sentences):
        return Act.SAYS if words == written else Act.NO_ANSWER
    if _TIP.search(words):
        return Act.SAYS
    if questions := list(filter(_is_question, sentences)):
        is_plain = any(_is_question(_MAYBE_QUESTION.sub("_", each)) for each in questions)
        return Act.ASKS if is_plain and not _THEN_ADVICE.search(words) else Act.ASKS_OR_ANSWERS
    return _act_without_question(text, words, sentences)


def _act_without_question(text: str, words: str, sentences: Sequence[str]) -> Act:
    advises = _advises(text, words)
    if _any(_UNSURE, sentences):
        return Act.ASKS_OR_ANSWERS if advises else Act.ASKS
    if _any(_THANKS, sentences) and _is_satisfied(words, advises):
        asks_too = any(_REQUEST.search(s) and not _THANKS.search(s) for s in sentences)
        return Act.ASKS if asks_too else Act.THANKS
    if _opens_with_shrug(words) and not advises:
        return Act.NO_ANSWER
    if _any(_REQUEST, sentences):
        return Act.ASKS
    has_problem = _has_problem(words)
    shrugs = not advises and _shrugs(words, has_problem)
    if has_problem and not _any(_SETTLED_OR_ADVICE, sentences):
        is_own = not advises and _any(_OWN_PROBLEM, sentences)
        return Act.ASKS if shrugs or is_own else Act.ASKS_OR_ANSWERS
    if shrugs:
        return Act.NO_ANSWER
    return Act.INSTRUCTS if _any(_INSTRUCTION, sentences) else Act.SAYS


def _written(text: str) -> str:
    folded = fold(text)
    if len(folded) > LONG:
        folded = " ".join(own_lines(text[:MAX_CHARACTERS], len(folded)))
    return spell_out(folded.replace("’", "'"))


def _without_courtesies(written: str) -> str:
    return " ".join(_COURTESY.sub(" ", written).split())


def _sentences(words: str) -> list[str]:
    trimmed = (_TRAILING.sub("", each) for each in _SENTENCE_END.split(words))
    return [_OPENING.sub("", sentence) for sentence in trimmed]


def _any(pattern: regex.Pattern[str], sentences: Iterable[str]) -> bool:
    return any(map(pattern.search, sentences))


def _is_question(sentence: str) -> bool:
    if _QUESTION.search(sentence):
        return True
    word = _ASKING_WORD.search(sentence)
    return bool(word) and not _TELLING.search(sentence)


def _has_problem(words: str) -> bool:
    return _any(_PROBLEM, _sentences(_NO_NEGATION.sub("_", words)))


def _advises(text: str, words: str) -> bool:
    """Whether anything beside a shrug tells the reader what to do, or where or why."""
    rest = _REFERRAL.sub(".", _NO_IDEA.sub(".", words))
    # Beside a problem, a link or code is only its evidence.
    if _POINTER.search(text[:MAX_CHARACTERS]) and not _has_problem(rest):
        return True
    return any(_ADVICE.search(s) and not _IN_VAIN.search(s) for s in _clauses(rest))


def _clauses(words: str) -> list[str]:
    return [clause.strip() for sentence in _sentences(words) for clause in sentence.split(".")]


def _opens_with_shrug(words: str) -> bool:
    return bool(_ME_TOO.match(words) or _NO_IDEA.match(words))


def _shrugs(words: str, has_problem: bool) -> bool:
    """Whether it says anywhere that its writer has no idea, or is no better off."""
    if has_problem and _ECHO.search(words):
        return True
    is_resigned = _THANKS.search(words) and _RESIGNATION.search(words)
    return bool(is_resigned or _NO_IDEA.search(words) or _ME_TOO.search(words))


def _is_satisfied(words: str, advises: bool) -> bool:
    """Whether a thank-you is for an answer, and not only for the attempt."""
    if _RESIGNATION.search(words) or (_NO_IDEA.search(words) and not advises):
        return False
    rest = _ACCEPTANCE.sub(" ", words)
    is_unsolved = _has_problem(rest) and not _any(_SETTLED_OR_ADVICE, _sentences(rest))
    return not is_unsolved and not _RESERVATION.search(rest)
