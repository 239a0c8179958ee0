"""Tell what a message is doing: asking, instructing, thanking, or only saying something.

Chat often leaves out the question mark, and often asks by describing a problem. The
patterns are in asking.toml, which says what each is for.
"""

import tomllib
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import regex

from s2v.records.conversation import Act
from s2v.text.folding import MAX_CHARACTERS, fold, fold_links
from s2v.text.passages import LONG_MESSAGE_CHARACTERS, own_lines
from s2v.text.shorthand import spell_out

_PATTERNS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def _pattern(name: str) -> regex.Pattern[str]:
    """Compile an entry of asking.toml into a pattern that matches any of its lines."""
    entry = _PATTERNS[name].replace("{command}", _PATTERNS["command"])
    alternatives = []
    for line in entry.splitlines():
        is_korean = not line.isascii()
        # Korean chat is loose about spaces.
        alternatives.append(line.replace(" ", " ?") if is_korean else line)
    return regex.compile("|".join(alternatives))


_COURTESY = _pattern("courtesy")

_QUESTION = _pattern("question")
_MAYBE_QUESTION = _pattern("maybe_question")
_QUESTION_WORD = _pattern("question_word")
_STATEMENT = _pattern("statement")
_UNSURE = _pattern("unsure")
_REQUEST = _pattern("request")

_PROBLEM = _pattern("problem")
_NO_NEGATION = _pattern("no_negation")
_OWN_PROBLEM = _pattern("own_problem")
_SETTLED_OR_ADVICE = _pattern("settled_or_advice")

_TIP = _pattern("tip")
_THEN_ADVICE = _pattern("then_advice")
_INSTRUCTION = _pattern("instruction")
_ADVICE = _pattern("advice")
_FAILED_ADVICE = _pattern("failed_advice")
_REFERRAL = _pattern("referral")

_THANKS = _pattern("thanks")
_RESERVATION = _pattern("reservation")
_RESIGNATION = _pattern("resignation")
_ACCEPTANCE = _pattern("acceptance")

_NO_IDEA = _pattern("no_idea")
_ME_TOO = _pattern("me_too")
_SHARED_PROBLEM = _pattern("shared_problem")

_SENTENCE_END = regex.compile(r"(?<=[.?!]) |(?<=[가-힣](?:요|니다)) ")
_TRAILING_SYMBOLS = regex.compile(r"[^\p{L}\p{N}?]+$")
_OPENING_FILLER = regex.compile(
    r"^(?:(?:hi|hello|hey|yo|guys|all|everyone|so|ok|okay|also|and|but|um|sorry|btw|please"
    r"|quick question|question)\b\W*)+"
)
_POINTER = regex.compile(r"https?://(?!\S*(?:tenor|giphy)\.com/)|<#\d+>|`[^`\n]+`")
"""A link other than a GIF, a channel or a command. Folding hides these, so look in the raw text."""
_MASK = "_"
"""Stands in for words that a later pattern must not match."""


def own_words(text: str) -> str:
    """Return a message in standard words, without its courtesies or what was pasted into it."""
    return _without_courtesies(_written_part(text))


def act_of(text: str) -> Act:
    """Return what a message is doing, judged by itself alone."""
    written = _written_part(text)
    words = _without_courtesies(written)
    sentences = _sentences(words)
    if not written and fold_links(text) and not _POINTER.search(text[:MAX_CHARACTERS]):
        return Act.NO_ANSWER  # a GIF
    if written and not any(sentences):
        is_only_courtesy = words != written
        return Act.NO_ANSWER if is_only_courtesy else Act.SAYS
    if _TIP.search(words):
        return Act.SAYS

    questions = [sentence for sentence in sentences if _is_question(sentence)]
    if not questions:
        return _act_without_question(text, words, sentences)
    if any(map(_is_clear_question, questions)) and not _THEN_ADVICE.search(words):
        return Act.ASKS
    return Act.ASKS_OR_ANSWERS


def _act_without_question(text: str, words: str, sentences: Sequence[str]) -> Act:
    """Judge a message that has no question in it, by the first rule that fits."""
    advises = partial(_gives_advice, text, words)  # which is slow, and seldom decides
    if _found_in_any(_UNSURE, sentences):
        return Act.ASKS_OR_ANSWERS if advises() else Act.ASKS

    if _found_in_any(_THANKS, sentences) and _is_satisfied(words, advises()):
        other_sentences = [sentence for sentence in sentences if not _THANKS.search(sentence)]
        return Act.ASKS if _found_in_any(_REQUEST, other_sentences) else Act.THANKS

    if _opens_with_no_answer(words) and not advises():
        return Act.NO_ANSWER
    if _found_in_any(_REQUEST, sentences):
        return Act.ASKS

    has_problem = _has_problem(words)
    has_no_answer = _admits_no_answer(words, has_problem) and not advises()
    if has_problem and not _found_in_any(_SETTLED_OR_ADVICE, sentences):
        is_own_problem = _found_in_any(_OWN_PROBLEM, sentences) and not advises()
        return Act.ASKS if has_no_answer or is_own_problem else Act.ASKS_OR_ANSWERS
    if has_no_answer:
        return Act.NO_ANSWER
    if _found_in_any(_INSTRUCTION, sentences):
        return Act.INSTRUCTS
    return Act.SAYS


def _written_part(text: str) -> str:
    """Return what the writer typed and didn't paste, folded and with its shorthand spelled out."""
    folded = fold(text)
    if len(folded) > LONG_MESSAGE_CHARACTERS:
        folded = " ".join(own_lines(text[:MAX_CHARACTERS], len(folded)))
    return spell_out(folded.replace("’", "'"))


def _without_courtesies(written: str) -> str:
    return " ".join(_COURTESY.sub(" ", written).split())


def _sentences(words: str) -> list[str]:
    """Split a text into sentences, trimmed so that a pattern can anchor at either end."""
    sentences = []
    for sentence in _SENTENCE_END.split(words):
        trimmed = _TRAILING_SYMBOLS.sub("", sentence)
        sentences.append(_OPENING_FILLER.sub("", trimmed))
    return sentences


def _clauses(words: str) -> list[str]:
    """Split a text into sentences, and those at every full stop that is left inside them."""
    clauses: list[str] = []
    for sentence in _sentences(words):
        clauses += [clause.strip() for clause in sentence.split(".")]
    return clauses


def _found_in_any(pattern: regex.Pattern[str], sentences: Iterable[str]) -> bool:
    return any(map(pattern.search, sentences))


def _is_question(sentence: str) -> bool:
    if _QUESTION.search(sentence):
        return True
    return bool(_QUESTION_WORD.search(sentence)) and not _STATEMENT.search(sentence)


def _is_clear_question(sentence: str) -> bool:
    """Whether a sentence still asks without the words that could as well open a statement."""
    return _is_question(_MAYBE_QUESTION.sub(_MASK, sentence))


def _has_problem(words: str) -> bool:
    masked = _NO_NEGATION.sub(_MASK, words)
    return _found_in_any(_PROBLEM, _sentences(masked))


def _gives_advice(text: str, words: str) -> bool:
    """Whether a message tells the reader what to do, or where or why.

    "No idea how to reset it" and "ask someone else" only look like advice, so they are cut first.
    """
    rest = _NO_IDEA.sub(".", words)
    rest = _REFERRAL.sub(".", rest)
    # Beside a problem, a link or code is only its evidence.
    if _POINTER.search(text[:MAX_CHARACTERS]) and not _has_problem(rest):
        return True
    return any(
        _ADVICE.search(clause) and not _FAILED_ADVICE.search(clause) for clause in _clauses(rest)
    )


def _opens_with_no_answer(words: str) -> bool:
    """Whether a message begins with "me too" or "no idea"."""
    return bool(_ME_TOO.match(words) or _NO_IDEA.match(words))


def _admits_no_answer(words: str, has_problem: bool) -> bool:
    """Whether a message says anywhere that its writer has no idea, or is no better off."""
    if has_problem and _SHARED_PROBLEM.search(words):
        return True
    if _THANKS.search(words) and _RESIGNATION.search(words):
        return True
    return bool(_NO_IDEA.search(words) or _ME_TOO.search(words))


def _is_satisfied(words: str, advises: bool) -> bool:
    """Whether a thank-you is for an answer, and not only for the attempt."""
    if _RESIGNATION.search(words):
        return False
    if _NO_IDEA.search(words) and not advises:
        return False
    rest = _ACCEPTANCE.sub(" ", words)
    if _has_problem(rest) and not _found_in_any(_SETTLED_OR_ADVICE, _sentences(rest)):
        return False
    return not _RESERVATION.search(rest)
