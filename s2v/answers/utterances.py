"""Treat a burst of one member's messages as the one thing that they said."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from s2v.records.conversation import ASKING, ASKING_ROLES, Act, Line, Role
from s2v.records.message import Part
from s2v.store.backends.database import Session
from s2v.store.tables import conversations

ANSWER_PERCENT = 50
"""From this, a message reads as an answer."""


class Utterance(NamedTuple):
    """A message, or a burst of them, earliest first."""

    pieces: tuple[Line, ...]

    @property
    def first(self) -> Line:
        return self.pieces[0]

    @property
    def author_id(self) -> int:
        return self.first.author_id

    @property
    def ids(self) -> tuple[int, ...]:
        return tuple(piece.id for piece in self.pieces)

    @property
    def reply_to(self) -> int | None:
        return self._first_outside(piece.reply_to for piece in self.pieces)

    @property
    def parent_id(self) -> int | None:
        """What it responds to. A question responds to nothing, unless it is a reply."""
        if self.reply_to or self.has_role(Role.QUESTION):
            return self.reply_to
        return self._first_outside(piece.linked_to for piece in self.pieces)

    @property
    def answer_percent(self) -> int:
        return max(piece.answer_percent for piece in self.pieces)

    @property
    def asking_piece(self) -> Line | None:
        """The message in it that asks, if any does."""
        asking = [piece for piece in self.pieces if _asks(piece)]
        return max(asking, key=lambda p: (p.role == Role.QUESTION, p.length), default=None)

    def has_role(self, role: Role) -> bool:
        return any(piece.role == role for piece in self.pieces)

    def _first_outside(self, ids: Iterable[int | None]) -> int | None:
        return next((id for id in ids if id and id not in self.ids), None)


def _asks(line: Line) -> bool:
    if line.act == Act.ASKS_OR_ANSWERS and line.answer_percent >= ANSWER_PERCENT:
        return False
    return line.act in ASKING or line.role in ASKING_ROLES


@dataclass(frozen=True)
class Utterances:
    """Reads utterances from the store, each once, by the id of any of their messages."""

    session: Session
    known: dict[int, Utterance]

    async def with_ids(self, ids: Iterable[int | None]) -> set[Utterance]:
        """Return the utterances that some messages are in, if those are stored."""
        wanted = {id for id in ids if id}
        await self.around(await conversations.lines(self.session, wanted - self.known.keys()))
        found = {self.known[id] for id in wanted if id in self.known}
        return {said for said in found if said.first.part == Part.BODY}

    async def around(self, lines: Iterable[Line]) -> set[Utterance]:
        """Return the utterances that some stored lines are in."""
        lines = set(lines)
        titles = {line.id: Utterance((line,)) for line in lines if line.part == Part.TITLE}
        bodies = {line.id: line for line in lines if line.part == Part.BODY}
        new = {id: line for id, line in bodies.items() if id not in self.known}
        first_ids = {line.first_id for line in new.values()}
        others = await conversations.in_bursts(self.session, first_ids)
        others += await conversations.lines(self.session, first_ids - new.keys())

        pieces = defaultdict(list)
        for line in sorted({*new.values(), *others}, key=lambda line: line.id):
            if line.part == Part.BODY:
                pieces[line.first_id].append(line)
        for burst in pieces.values():
            self.known.update(dict.fromkeys((piece.id for piece in burst), Utterance(tuple(burst))))
        # A reply to a forum post is to its body, if that is stored.
        for id, title in titles.items():
            self.known.setdefault(id, title)
        return {self.known[id] for id in bodies}
