"""Texts that are searched as one, but are less or more than one message."""

from dataclasses import dataclass

from s2v.records.message import Message


@dataclass(frozen=True, slots=True)
class Segment:
    """A burst of one member's messages, all the parts of one message, or an item of a long one."""

    pieces: tuple[Message, ...]
    """Earliest first."""
    span: tuple[int, int] | None = None
    """Where an item starts and stops in its message."""

    @property
    def text(self) -> str:
        if self.span:
            start, stop = self.span
            return self.pieces[0].text[start:stop]
        return " ".join(piece.text for piece in self.pieces)
