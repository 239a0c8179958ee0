"""Split a notice, a list or an FAQ into its items, so that each can be found by itself."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from s2v.text.folding import MAX_CHARACTERS, fold
from s2v.text.passages import LONG_MESSAGE_CHARACTERS, is_prose

_SHORTEST_LIST_BYTES = 120
"""One vector does justice to a shorter text, whatever its shape."""
_SHORTEST_ITEM_BYTES = 16
"""A shorter line is a heading, and goes with what follows it."""
_SHORTEST_SENTENCES_BYTES = 80
_MOST_ITEMS = 80
_EMPHASIS_OR_SPACE = "* \t\r"

_CODE_BLOCK = regex.compile(r"```(?P<language>[a-z+#]{1,12}\n)?.*?(?:```|\Z)", regex.DOTALL)
_LINE = regex.compile(r"[^\n]*\S[^\n]*")
_NUMBER_IN_A_LINE = regex.compile(r"(?<!\S)(?:\d{1,2}[.)]|[①-⑳•▶※])\s")
_SENTENCE_START = regex.compile(r"(?<=[.?!]\s+)\S")
_ANSWER_MARK = regex.compile(
    r"[\W_]*(?:a\d*|ans|answer|답|답변)[*_ ]*[.:)]|\s*(?:→|ㄴ |=>|->)", regex.I
)
_QUESTION_MARK = regex.compile(r"^[\W_]*(?:q\d*|질문)[*_ ]*[.:)]", regex.I)
_QUESTION_LINE = regex.compile(rf"{_QUESTION_MARK.pattern}|\?[\s*_]*$", regex.I)
_BULLET = regex.compile(r"^[^\p{L}\p{N}]+|^\d+[.)] ")


class Span(NamedTuple):
    """A stretch of a text, by its characters."""

    start: int
    stop: int

    def of(self, text: str) -> str:
        return text[self.start : self.stop]


def may_have_items(text: str) -> bool:
    """Rule out at a glance the texts that are short, or one line with nothing to divide it."""
    if _size(text) < _SHORTEST_LIST_BYTES:
        return False
    is_long = len(text) > LONG_MESSAGE_CHARACTERS
    return is_long or "\n" in text or bool(_NUMBER_IN_A_LINE.search(text))


def items(text: str) -> list[Span]:
    """Return a text's items, or none if it is all one. Code and logs are in no item."""
    if not may_have_items(text):
        return []
    text = _CODE_BLOCK.sub(_blanked_if_code, text[:MAX_CHARACTERS])
    pieces = []
    is_answer_due = False
    for line in _LINE.finditer(text):
        # An answer may be all address or command.
        if is_answer_due or is_prose(_BULLET.sub("", fold(line[0]))):
            pieces += _split_line(text, Span(*line.span()))
        is_answer_due = bool(_QUESTION_LINE.search(line[0]))
    found = _grouped(text, pieces)
    if len(found) < 2:
        return []
    step = math.ceil(len(found) / _MOST_ITEMS)
    return [
        Span(found[first].start, found[first : first + step][-1].stop)
        for first in range(0, len(found), step)
    ]


def question_and_answer(item: str) -> tuple[str, str]:
    """Split an entry of an FAQ. Any other item has no question."""
    lines = _LINE.findall(item.replace("? ", "?\n", 1))
    asking = [number for number, line in enumerate(lines[:2]) if _QUESTION_LINE.search(line)]
    # A heading may stand before the question.
    rest = "\n".join(lines[asking[0] + 1 :]) if asking else ""
    if not rest.strip():
        return "", item.strip()
    question = _QUESTION_MARK.sub("", lines[asking[0]])
    answer_mark = _ANSWER_MARK.match(rest)
    return question.strip(_EMPHASIS_OR_SPACE), rest[
        answer_mark.end() if answer_mark else 0 :
    ].strip()


def _blanked_if_code(block: regex.Match[str]) -> str:
    """A block without a language is as often a notice, fenced for its looks."""
    return "\n" * len(block[0]) if block["language"] else block[0].replace("```", "\n\n\n")


def _split_line(text: str, line: Span) -> list[Span]:
    """Split a line at its numbered points, or if it is long between its sentences."""
    starts = [point.start() for point in _NUMBER_IN_A_LINE.finditer(text, *line)]
    if len(starts) < 2:
        is_long = line.stop - line.start > LONG_MESSAGE_CHARACTERS
        starts = list(_sentence_starts(text, line)) if is_long else []
    edges = sorted({line.start, *starts, line.stop})
    return [Span(start, stop) for start, stop in pairwise(edges)]


def _sentence_starts(text: str, line: Span) -> Iterator[int]:
    last_start = line.start
    for sentence in _SENTENCE_START.finditer(text, *line):
        if _size(text[last_start : sentence.start()]) >= _SHORTEST_SENTENCES_BYTES:
            last_start = sentence.start()
            yield last_start


def _grouped(text: str, pieces: Sequence[Span]) -> list[Span]:
    """Join each question to its answer, and each heading to what follows it."""
    found: list[Span] = []
    is_open = False
    for piece in pieces:
        words = piece.of(text)
        if found and (is_open or _ANSWER_MARK.match(words)):
            found[-1] = Span(found[-1].start, piece.stop)
        else:
            found.append(piece)
        is_short = _size(found[-1].of(text).strip()) < _SHORTEST_ITEM_BYTES
        is_open = is_short or bool(_QUESTION_LINE.search(words))
    return found


def _size(text: str) -> int:
    """Measure a text in UTF-8, where Korean and English that say as much are about as long."""
    return len(text.encode(errors="replace"))
