"""Find what a long message is asking, so that a pasted log doesn't drown it."""

from collections import Counter
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import regex

from s2v.text.folding import MAX_CHARACTERS, fold
from s2v.text.questions import is_question

LONG = 200
"""Folded characters. A shorter message is one passage."""
_OWN_WEIGHT, _ASKED_WEIGHT = 2.0, 1.2
_STORY = (300, 1000)
"""Between these lengths, the writer's other words go from explaining a question to burying it."""
_BARE_QUESTION = 20
"""Characters. "any ideas?" means little without the sentence before it."""

_FENCED = regex.compile(r"```.*?(?:```|\Z)", regex.DOTALL)
_SENTENCE_END = regex.compile(r"(?<=[^.][.?!]) ")
LOG_MARK = regex.compile(
    r"""
      (?<!\S)(?: \W?(?:\w{3}\ \d+\ )?\d\d:\d\d:\d\d | \W?\d{4}[-/.]\d\d[-/.]\d\d | \[[\d\ .:]+\]
               | \[(?:trace|debug|info|warn|error|fatal)\] | npm\ (?:err|warn) | traceback\ \(
               | file\ " | [\w.]+(?:error|exception): | caused\ by: )
    | ^(?:(?:trace|debug|info|warn|warning|error|fatal|e|w): | \$\  | <\S+>)
    """,
    regex.VERBOSE,
)
_DIGITS = regex.compile(r"\d+")
# Where Korean gives way to the output of a program.
_LEAVING_KOREAN = regex.compile(r"(?<=\p{Hangul}\W*) (?=(?:[^\p{Hangul} ]+ ){3}\P{Hangul}+$)")
_PLAIN_WORD = regex.compile(r"[(\"']?[\p{L}'’]+[.,!?:~)\"']*|\S*\p{Hangul}\S*")
_PERSONAL = regex.compile(r"\p{Hangul}|\?$|\b(?:i|my|me|we|our|anyone|anybody|someone|why|how)\b")


class Passage(NamedTuple):
    folded: str
    weight: float


def passages(text: str) -> list[Passage]:
    """Return the whole text and, if it is long, its writer's own words and their question.

    A text with nothing to match has no passages.
    """
    whole = fold(text)
    weights = {whole: 1.0}
    if len(whole) > LONG:
        lines = own_lines(text[:MAX_CHARACTERS], len(whole))
        own = " ".join(lines)
        if len(own) < len(whole) * 2 / 3:
            weights[own] = _OWN_WEIGHT
        if len(own) > _STORY[0] and (asked := _asked(lines)) != own:
            weights[asked] = float(np.interp(len(own), _STORY, [0, _ASKED_WEIGHT]))
    return [Passage(*passage) for passage in weights.items() if passage[0]]


def own_lines(text: str, length: int) -> list[str]:
    """Return the folded lines that were written, not pasted."""
    lines = [line for line in map(fold, _FENCED.sub("\n", text).split("\n")) if line]
    if not lines:
        return []
    # A paste may begin on the question's own line.
    first = lines[0] if len(lines[0]) < min(length / 3, 1000) else ""
    cut = _LEAVING_KOREAN.search(first) or LOG_MARK.search(first)
    if cut and _is_prose(first[: cut.start()]):
        lines[:1] = filter(None, map(fold, [first[: cut.start()], first[cut.start() :]]))
    shapes = [_DIGITS.sub("", line) for line in lines]
    uses = Counter(shapes)
    is_prose = [uses[s] < 3 and _is_prose(line) for s, line in zip(shapes, lines, strict=True)]
    pasted = sum(len(line) for line, prose in zip(lines, is_prose, strict=True) if not prose)
    if pasted < length / 3:
        return lines
    # Logs hold lines that read like prose too, but seldom like a person.
    own = [
        line if prose else _written_edge(line, number == 0, number == len(lines) - 1)
        for number, (line, prose) in enumerate(zip(lines, is_prose, strict=True))
        if not prose or number == 0 or _PERSONAL.search(line)
    ]
    return [line for line in own if line] or (lines[-1:] if is_prose[-1] else [])


def _is_prose(line: str) -> bool:
    words = line.split()
    plain = sum(len(word) for word in words if _PLAIN_WORD.fullmatch(word))
    return not LOG_MARK.match(line) and plain >= 0.6 * sum(map(len, words))


def _written_edge(line: str, is_first: bool, is_last: bool) -> str:
    """Return what was typed before a paste, or after it, on the same line."""
    words = line.split()
    head = list(takewhile(_PLAIN_WORD.fullmatch, words)) if is_first else []
    tail = list(takewhile(_PLAIN_WORD.fullmatch, reversed(words)))[::-1] if is_last else []
    edges = [" ".join(edge) for edge in (head, tail) if len(edge) > 1]
    return " ".join(edge for edge in edges if _PERSONAL.search(edge))


def _asked(lines: list[str]) -> str:
    """Return the first and the last question. Without one, a short first line is the subject."""
    sentences = [sentence for line in lines for sentence in _SENTENCE_END.split(line)]
    questions = [number for number, sentence in enumerate(sentences) if is_question(sentence)]
    chosen = {*questions[:1], *questions[-1:]}
    chosen |= {n - 1 for n in chosen if n and len(sentences[n].encode()) < _BARE_QUESTION}
    if not chosen and lines and len(lines[0]) <= LONG:
        return lines[0]
    return fold(" ".join(sentences[number] for number in sorted(chosen)))
