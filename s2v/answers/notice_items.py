"""Split a notice into what can be offered: each entry of an FAQ, each rule, or all of it."""

from dataclasses import replace
from datetime import timedelta

from s2v.records.answer import NOTICES, Offer
from s2v.records.message import Notice
from s2v.text.items import items, question_and_answer

_SHORT_NOTICE_CHARACTERS = 300
"""A notice up to this long is shown whole, whichever of its lines was matched."""
_NEWS_SECONDS = timedelta(days=90).total_seconds()


def items_of(offer: Offer) -> list[Offer]:
    """Return an offer for each item of a notice. Any other answer is its own only item."""
    if offer.trust not in NOTICES:
        return [offer]
    text = offer.answer
    spans = items(text)
    entries = [question_and_answer(span.of(text)) for span in spans] or [question_and_answer(text)]
    is_faq = any(question for question, _ in entries)
    # An item may lie inside a spoiler, which only the whole text shows.
    if "||" in text or (len(text) <= _SHORT_NOTICE_CHARACTERS and not is_faq):
        entries = [("", text)]
    return [
        replace(offer, question=question, answer=answer, item=number)
        for number, (question, answer) in enumerate(entries, start=1)
    ]


def statements_in(item: Offer) -> list[str]:
    """Return the texts of an item without a question that a question may be set against."""
    return [item.answer, *(span.of(item.answer) for span in items(item.answer))]


def is_outdated(item: Offer, now: float) -> bool:
    """Whether an item is old news. An FAQ and whatever is pinned stay true until they change."""
    is_pinned = any(piece.notice == Notice.PINNED for piece in item.answer_pieces)
    return not is_pinned and not item.question and now - item.at > _NEWS_SECONDS
