"""Choose the texts that stand for a question of several parts: a burst, or a title and a body."""

from collections.abc import Sequence

from s2v.answers.asking import act_of
from s2v.answers.question_terms import terms_of
from s2v.records.conversation import ASKING

_WORDS_TO_STAND_ALONE = 3
_WORDS_IN_KNOWN_TITLE = 2
"""A new post's title needs more, or two posts titled "weird bug" would be the same question."""


def wordings(parts: Sequence[str], *, is_post: bool = False, is_known: bool = False) -> list[str]:
    """Return the whole question, and then each part of it that could be asked by itself.

    A part that says nothing, as "질문이요" and "hey" don't, is left out of the whole.
    """
    if len(parts) < 2:
        return list(parts)
    said = []
    alone = []
    has_question = False
    for number, part in enumerate(parts, start=1):
        terms = terms_of(part)
        asks = act_of(part) in ASKING
        has_question |= asks
        is_last = number == len(parts)
        if terms.content or terms.numbers or (asks and is_last and not is_post):
            said.append(part)
        least_words = (
            _WORDS_IN_KNOWN_TITLE if is_known and is_post and number == 1 else _WORDS_TO_STAND_ALONE
        )
        if len(terms.content) >= least_words and (asks or is_post):
            alone.append(part)
    whole = " ".join(said or parts)
    # Joined, a piece may no longer read as the question that it was.
    if has_question and not is_known and not is_post and "?" not in whole:
        whole += "?"
    return list(dict.fromkeys([whole, *alone]))
