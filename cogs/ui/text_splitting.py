"""Find where one typed text ends and the next begins."""

import re

_BARS = re.compile(r"`+[^`]*`+|\\\||\|{2,}|(?P<bar>\|)")
"""Its group finds the bars that are not in code, escaped, or a spoiler's."""
_PAIR_SEPARATORS = [
    re.compile(r"(?<!\|)\|(?!\|)"),  # one bar: two together are a spoiler's
    re.compile(r"\n+"),
    re.compile(r'["”]\s+["“]'),
    re.compile(r"\s+"),
]
"""The surest comes first."""


def split_pair(typed: str) -> list[str] | None:
    """Split at the surest separator that gives exactly two texts, and unquote them."""
    for separator in _PAIR_SEPARATORS:
        texts = separator.split(typed)
        if len(texts) == 2:
            return [text.strip().strip('"“”') for text in texts]
    return None


def split_after_question(typed: str) -> list[str]:
    """Split at the bar that most likely ends a question. The other bars stay in the texts."""
    bar = max(_bars_in(typed), key=_likelihood_of_ending_question, default=None)
    if bar is None:
        return [typed]
    question = typed[: bar.start()].replace("\\|", "|")
    return [question, typed[bar.end() :]]


def split_at_opening_bar(typed: str) -> list[str]:
    """Give all of the line to the first text, or after an opening bar to the second."""
    bars = _bars_in(typed)
    if bars and not typed[: bars[0].start()].strip():
        return ["", typed[bars[0].end() :]]
    return [typed]


def _bars_in(typed: str) -> list[re.Match[str]]:
    return [match for match in _BARS.finditer(typed) if match["bar"]]


def _likelihood_of_ending_question(bar: re.Match[str]) -> tuple[bool, bool]:
    before = bar.string[: bar.start()]
    follows_question_mark = before.rstrip().endswith(("?", "？"))
    follows_space = before[-1:].isspace()
    return follows_question_mark, follows_space
