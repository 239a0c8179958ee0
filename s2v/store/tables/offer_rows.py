"""Join a question's and an answer's rows with their messages, to make an offer."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from s2v.records.answer import NOTICES, Offer, Trust
from s2v.records.ids import time_of
from s2v.records.message import Message, Part, PartKey
from s2v.store.tables.conversations import ids_in

SELECT_OFFERS = """
    SELECT a.id, q.id, q.text, a.text, trust, a.author_id, a.author_name, created_at,
        (SELECT count(*) FROM votes WHERE answer_id = a.id AND helped = 1),
        (SELECT count(*) FROM votes WHERE answer_id = a.id AND helped = 0),
        retired, q.message_id, a.message_id, asked_ids, answered_ids, sureness
    FROM questions q JOIN answers a ON a.id = answer_id
"""


class OfferRow(NamedTuple):
    """A row of `SELECT_OFFERS`. What staff wrote has a text, and what a member wrote an id."""

    answer_id: int
    question_id: int
    question: str | None
    answer: str | None
    trust: int
    author_id: int | None
    author_name: str
    created_at: float
    helped: int
    failed: int
    retired: int
    question_message_id: int | None
    answer_message_id: int | None
    asked_ids: str
    answered_ids: str
    sureness: int

    @property
    def question_keys(self) -> list[PartKey]:
        if not self.question_message_id or self.trust in NOTICES:
            return []
        ids = ids_in(self.asked_ids) or [self.question_message_id]
        return [(id, part) for id in ids for part in (Part.TITLE, Part.BODY)]

    @property
    def answer_keys(self) -> list[PartKey]:
        id = self.answer_message_id
        if not id:
            return []
        if self.trust == Trust.SOLVED:  # it has no one answer, so its title stands for that
            return [(id, Part.TITLE)]
        if self.trust in NOTICES:
            return [(id, Part.BODY), (id, Part.EMBEDS)]
        return [(piece_id, Part.BODY) for piece_id in ids_in(self.answered_ids) or [id]]

    @property
    def message_ids(self) -> set[int]:
        return {id for id, _ in self.question_keys + self.answer_keys}


def offer_from(row: OfferRow, messages: Mapping[PartKey, Message]) -> Offer | None:
    """Return None if the question or the answer was erased since the row was read."""
    asked_in = tuple(messages[key] for key in row.question_keys if key in messages)
    pieces = tuple(messages[key] for key in row.answer_keys if key in messages)
    answered_in = next((piece for piece in pieces if piece.id == row.answer_message_id), None)
    if (row.question_keys and not asked_in) or (row.answer_keys and not answered_in):
        return None

    offer = Offer(
        answer_id=row.answer_id,
        question_id=row.question_id,
        question=row.question or "\n".join(message.text for message in asked_in),
        answer=row.answer or "",
        trust=Trust(row.trust),
        author_id=row.author_id,
        author_name=row.author_name,
        at=row.created_at,
        helped=row.helped,
        failed=row.failed,
        retired=bool(row.retired),
        asked_id=row.question_message_id if asked_in else None,
        asked_in=asked_in,
        answered_in=answered_in,
        answer_pieces=pieces,
        sureness=row.sureness,
    )
    # Staff may have put their own words in place of a member's.
    if answered_in is None or row.answer is not None:
        return offer
    is_post = offer.trust == Trust.SOLVED
    return replace(
        offer,
        answer="" if is_post else "\n".join(piece.text for piece in pieces),
        author_id=answered_in.author_id,
        author_name=answered_in.author_name,
        at=time_of(answered_in.id),
        has_picture=not is_post and any(piece.has_picture for piece in pieces),
    )
