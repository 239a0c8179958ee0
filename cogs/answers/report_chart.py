"""Draw the report's chart: the questions asked over time, by how far each was answered."""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from datetime import UTC, datetime

from s2v.answers.chart import stacked_bars
from s2v.records.ids import time_of
from s2v.records.message import Message
from s2v.records.search import Answered

_MOST_BARS = 31
_DAY_SECONDS = 86_400
_COLOURS = {
    Answered.TRUSTED: "#78b159",
    Answered.REPLIED: "#55acee",
    Answered.NO: "#dd2e44",
}
"""Those of 🟩🟦🟥, which are the legend, in the order in which they are stacked."""


def draw(
    questions: Collection[Message], answered: Mapping[int, Answered], now: float, days: int
) -> bytes:
    """Return a PNG image. `answered` is by message id, and omits the unanswered."""
    days_a_bar = math.ceil(days / _MOST_BARS)
    bar_seconds = days_a_bar * _DAY_SECONDS
    bar_count = math.ceil(days / days_a_bar)

    # A bar's age is the number of bars after it.
    counts_by_age = [Counter[Answered]() for _ in range(bar_count)]
    for question in questions:
        age = int((now - time_of(question.id)) // bar_seconds)
        age = min(max(age, 0), bar_count - 1)
        counts_by_age[age][answered.get(question.id, Answered.NO)] += 1

    labels = []
    bars = []
    for age in reversed(range(bar_count)):
        end = datetime.fromtimestamp(now - age * bar_seconds, UTC)
        labels.append(f"{end:%m-%d}")
        bars.append([counts_by_age[age][level] for level in _COLOURS])
    return stacked_bars(labels, bars, list(_COLOURS.values()))
