"""Find what a long message is asking, so that a pasted log doesn't drown it."""

import re
from collections import Counter
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import regex

from s2v.text.folding import MAX_CHARACTERS, fold
from s2v.text.questions import is_question

LONG_MESSAGE_CHARACTERS = 200
"""A message of up to this many folded characters is one passage."""

_WHOLE_TEXT_WEIGHT = 1.0
_OWN_WORDS_WEIGHT = 2.0
_MAX_OWN_WORDS_SHARE = 2 / 3
"""Own words that make up more of a message than this are too like it to be a passage."""

# The longer the writer's story, the more it buries the question, and the more the question weighs.
_SHORT_STORY_CHARACTERS = 300
_LONG_STORY_CHARACTERS = 1000
_MAX_QUESTION_WEIGHT = 1.2
_BARE_QUESTION_BYTES = 20
"""A shorter question, such as "any ideas?", means little without the sentence before it."""

_MIN_PASTED_SHARE = 1 / 3
"""With less pasted text than this, all of a message counts as the writer's own."""
_MAX_SPLIT_LINE_CHARACTERS = 1000
_MIN_LOG_REPEATS = 3
"""This many lines that differ only in their numbers come from a program."""
_MIN_PLAIN_WORD_SHARE = 0.6

_CODE_BLOCK = regex.compile(r"```.*?(?:```|\Z)", regex.DOTALL)
_SENTENCE_END = regex.compile(r"(?<=[^.][.?!]) ")
# What gives a log away: a time, a date, a level, a stack trace, a prompt or an IRC nickname.
LOG_MARK = re.compile(
    r"""
      (?<!\S)(?: \W?(?:\w{3}\ \d+\ )?\d\d:\d\d:\d\d | \W?\d{4}[-/.]\d\d[-/.]\d\d | \[[\d\ .:]+\]
               | \[(?:trace|debug|info|warn|error|fatal)\] | npm\ (?:err|warn) | traceback\ \(
               | file\ " | [\w.]+(?:error|exception): | caused\ by: )
    | ^(?:(?:trace|debug|info|warn|warning|error|fatal|e|w): | \$\  | <\S+>)
    """,
    re.VERBOSE,
)
_DIGITS = regex.compile(r"\d+")
# Where Korean gives way to the output of a program.
_LEAVING_KOREAN = regex.compile(r"(?<=\p{Hangul}\W*) (?=(?:[^\p{Hangul} ]+ ){3}\P{Hangul}+$)")
_PLAIN_WORD = regex.compile(r"[(\"']?[\p{L}'’]+[.,!?:~)\"']*|\S*\p{Hangul}\S*")
# Logs hold lines that read like prose too, but seldom ones that sound like a person.
_PERSONAL = regex.compile(r"\p{Hangul}|\?$|\b(?:i|my|me|we|our|anyone|anybody|someone|why|how)\b")


class Passage(NamedTuple):
    """A part of a message that is encoded alone, and its weight in the message's vector."""

    folded: str
    weight: float


def passages(text: str) -> list[Passage]:
    """Return the whole text and, if it is long, its writer's own words and their question.

    A text with nothing to match has no passages.
    """
    whole = fold(text)
    weights = {whole: _WHOLE_TEXT_WEIGHT}
    if len(whole) > LONG_MESSAGE_CHARACTERS:
        lines = own_lines(text[:MAX_CHARACTERS], len(whole))
        own_words = " ".join(lines)
        if len(own_words) < len(whole) * _MAX_OWN_WORDS_SHARE:
            weights[own_words] = _OWN_WORDS_WEIGHT
        if len(own_words) > _SHORT_STORY_CHARACTERS:
            question = _question_in(lines)
            if question != own_words:
                weights[question] = _question_weight(len(own_words))
    return [Passage(folded, weight) for folded, weight in weights.items() if folded]


def own_lines(text: str, length: int) -> list[str]:
    """Return the folded lines that were written, not pasted. `length` is the folded text's."""
    outside_code = _CODE_BLOCK.sub("\n", text)
    lines = _folded_lines(outside_code.split("\n"))
    if not lines:
        return []
    lines = _split_off_paste(lines[0], length) + lines[1:]
    prose_flags = _prose_flags(lines)
    pasted = [line for line, is_own in zip(lines, prose_flags, strict=True) if not is_own]
    if sum(map(len, pasted)) < length * _MIN_PASTED_SHARE:
        return lines
    return _lines_around_paste(lines, prose_flags)


def _folded_lines(lines: list[str]) -> list[str]:
    return [folded for folded in map(fold, lines) if folded]


def _split_off_paste(first_line: str, message_length: int) -> list[str]:
    """Split a short first line in two, if a paste begins on it after the writer's words."""
    if len(first_line) >= min(message_length * _MIN_PASTED_SHARE, _MAX_SPLIT_LINE_CHARACTERS):
        return [first_line]
    paste = _LEAVING_KOREAN.search(first_line) or LOG_MARK.search(first_line)
    if not paste:
        return [first_line]
    written = first_line[: paste.start()]
    if not is_prose(written):
        return [first_line]
    return _folded_lines([written, first_line[paste.start() :]])


def _prose_flags(lines: list[str]) -> list[bool]:
    """Say of each line whether it reads like prose, and isn't repeated as a log's lines are."""
    templates = [_DIGITS.sub("", line) for line in lines]
    repeats = Counter(templates)
    return [
        repeats[template] < _MIN_LOG_REPEATS and is_prose(line)
        for template, line in zip(templates, lines, strict=True)
    ]


def is_prose(line: str) -> bool:
    """Whether a folded line reads as if a person wrote it."""
    if LOG_MARK.match(line):
        return False
    words = line.split()
    plain_characters = sum(len(word) for word in words if _PLAIN_WORD.fullmatch(word))
    return plain_characters >= _MIN_PLAIN_WORD_SHARE * sum(map(len, words))


def _lines_around_paste(lines: list[str], prose_flags: list[bool]) -> list[str]:
    """Return what the writer typed in a message that holds a large paste."""
    written = []
    for number, line in enumerate(lines):
        is_first = number == 0
        is_last = number == len(lines) - 1
        if not prose_flags[number]:
            edges = _written_edges(line, is_first=is_first, is_last=is_last)
            if edges:
                written.append(edges)
        elif is_first or _PERSONAL.search(line):
            written.append(line)
    if not written and prose_flags[-1]:
        return [lines[-1]]
    return written


def _written_edges(line: str, *, is_first: bool, is_last: bool) -> str:
    """Return what was typed before a paste, or after it, on the same line."""
    words = line.split()
    edges = []
    if is_first:
        leading = list(takewhile(_PLAIN_WORD.fullmatch, words))
        edges.append(leading)
    if is_last:
        trailing = list(takewhile(_PLAIN_WORD.fullmatch, reversed(words)))
        trailing.reverse()
        edges.append(trailing)
    phrases = [" ".join(edge) for edge in edges if len(edge) > 1]
    return " ".join(phrase for phrase in phrases if _PERSONAL.search(phrase))


def _question_in(lines: list[str]) -> str:
    """Return the first and the last question. Without one, a short first line is the subject."""
    sentences = []
    for line in lines:
        sentences += _SENTENCE_END.split(line)
    questions = [number for number, sentence in enumerate(sentences) if is_question(sentence)]
    if not questions:
        return lines[0] if len(lines[0]) <= LONG_MESSAGE_CHARACTERS else ""
    chosen = set()
    for number in (questions[0], questions[-1]):
        chosen.add(number)
        is_bare = len(sentences[number].encode()) < _BARE_QUESTION_BYTES
        if is_bare and number > 0:
            chosen.add(number - 1)
    return fold(" ".join(sentences[number] for number in sorted(chosen)))


def _question_weight(story_characters: int) -> float:
    weight = np.interp(
        story_characters,
        xp=[_SHORT_STORY_CHARACTERS, _LONG_STORY_CHARACTERS],
        fp=[0, _MAX_QUESTION_WEIGHT],
    )
    return float(weight)
