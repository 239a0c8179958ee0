"""Gather a period's questions into topics: the questions that ask one thing."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from s2v.answers.wordings import wordings
from s2v.isolation import isolated
from s2v.records.ids import id_at
from s2v.records.message import Message, Part, Place
from s2v.records.segment import Segment
from s2v.search.encode_queue import EncodeQueue
from s2v.search.groups import MIN_SCORE, find_groups
from s2v.store.tables import Tables

MAX_QUESTIONS = 100_000
_BURSTS_AT_ONCE = 1000


class AskedQuestion(NamedTuple):
    """A question that opens a conversation or a forum post."""

    message: Message
    """The one that asks, or a post's title."""
    pieces: Sequence[Message]
    """That with the rest of its burst, or with the post's body."""

    @property
    def text(self) -> str:
        return " ".join(piece.text for piece in self.pieces)


Topic = list[AskedQuestion]
"""The first question stands for them all."""


@dataclass(frozen=True)
class QuestionTopics:
    """Groups questions as wholes, so that no two are alike for a piece such as "how?" alone."""

    tables: Tables
    encode_queue: EncodeQueue

    async def of(self, places: Sequence[Place], since: float) -> list[Topic]:
        """Return the most repeated first, and then each that was asked only once, latest first."""
        rows = await self.tables.messages.latest(places, id_at(since), MAX_QUESTIONS, asking=True)
        code_of = {row.message: row.code for row in rows}
        questions = await self._whole(list(code_of))
        texts = await asyncio.to_thread(lambda: list(map(isolated(_wording, ""), questions)))
        joined = [text for text, each in zip(texts, questions, strict=True) if len(each.pieces) > 1]
        joined_codes = {}
        if joined:
            guild_id = places[0].guild_id
            encoded = await self.encode_queue.for_store(self.tables.messages, guild_id, joined)
            joined_codes = {
                text: each.code for text, each in zip(joined, encoded, strict=True) if each
            }
        codes = [
            joined_codes.get(text, code_of[each.message])
            for text, each in zip(texts, questions, strict=True)
        ]
        groups = await asyncio.to_thread(
            find_groups, texts, codes, self.encode_queue.model, MIN_SCORE
        )

        topics = [[questions[member.position] for member in group.members] for group in groups]
        grouped = {member.position for group in groups for member in group.members}
        alone = [[each] for position, each in enumerate(questions) if position not in grouped]
        return topics + alone[::-1]

    async def _whole(self, messages: Sequence[Message]) -> list[AskedQuestion]:
        """Return each question with its other pieces, and each burst once."""
        bursts: dict[int, Segment] = {}
        ids = [message.id for message in messages if message.part == Part.BODY]
        for start in range(0, len(ids), _BURSTS_AT_ONCE):
            bursts |= await self.tables.segments.bursts_with(ids[start : start + _BURSTS_AT_ONCE])
        post_ids = [message.id for message in messages if message.part == Part.TITLE]
        post_parts = await self.tables.messages.by_key(post_ids)

        questions = {}
        for message in messages:
            pieces: Sequence[Message] = [message]
            if body := post_parts.get((message.id, Part.BODY)):
                pieces = [message, body]
            elif message.id in bursts:
                pieces = bursts[message.id].pieces
            questions[pieces[0].id] = AskedQuestion(message, pieces)
        return list(questions.values())


def _wording(question: AskedQuestion) -> str:
    parts = [piece.text for piece in question.pieces]
    return wordings(parts, is_post=question.message.part == Part.TITLE)[0]
