"""Turn a stretch of one place's messages into what is stored of each: role, parent and burst."""

from collections.abc import Sequence
from itertools import pairwise

from s2v.answers.conversation import reading
from s2v.answers.conversation.cues import cues_of, spoken_texts
from s2v.answers.conversation.link_features import REACH
from s2v.archive.bursts import LONGEST_PAUSE_SECONDS, MOST_PIECES, bursts
from s2v.models.vectors import Floats
from s2v.records.conversation import ASKING, ASKING_ROLES, Act, Inferred, Role
from s2v.records.ids import time_of
from s2v.store.tables.links import StoredTurn
from s2v.store.tables.segments import StoredMessage
from s2v.text.passages import LONG_MESSAGE_CHARACTERS

_LEAST_FAILED = 0.3
"""Offering a wrong guess costs more than missing an answer, so this is enough to refute one."""
_LEAST_ASKING_CUE = 0.25
_CLEAR_QUESTION_CUE = 0.75
_LONGEST_CHAIN = 8
_RESPONSES = (Role.CONFIRM, Role.OKAY, Role.FAILED)


def infer(stretch: Sequence[StoredTurn], start: int, title: str = "") -> list[Inferred]:
    """Return what is inferred about the messages from `start` on. `title` is a forum post's."""
    turns = [stored.turn for stored in stretch]
    place = stretch[0].message.place
    if turns[0].id == place.id:
        turns[0] = turns[0]._replace(text=f"{title} {turns[0].text}", act=Act.ASKS)
    cues = cues_of(spoken_texts(turns), [turn.act for turn in turns])
    model = reading.bundled()
    links = reading.link(model.links, turns, cues, start)
    probabilities = model.role_probabilities(links)

    conversation = _Conversation(stretch, start)
    for number, of_roles in enumerate(probabilities):
        position = start + number
        distance = int(links.distances[number])
        answers = of_roles[Role.ANSWER]
        # A thread or a far reply shows what is responded to, though the networks can't see that.
        if place.id != place.parent_id or conversation.replies_out_of_reach(position):
            answers = max(answers, cues[position, Role.ANSWER])
        role = _role(of_roles, cues[position])
        conversation.add(position, distance, role, answer_percent=round(100 * answers))
        if role == Role.ANSWER:
            conversation.link_past_filler(position, int(links.distances_to_others[number]))
    return conversation.results()


def _role(probabilities: Floats, cues: Floats) -> Role:
    # A question that stands alone is one, even just after another like it.
    if cues[Role.QUESTION] >= _CLEAR_QUESTION_CUE:
        return Role.QUESTION
    if probabilities[Role.FAILED] >= _LEAST_FAILED:
        return Role.FAILED
    role = Role(int(probabilities.argmax()))
    # Whatever opens a conversation is placed like a question, so its words have to ask too.
    if role in ASKING_ROLES and cues[list(ASKING_ROLES)].sum() < _LEAST_ASKING_CUE:
        return Role.OTHER
    return role


class _Conversation:
    """Keeps of the guessed links only those that join a burst or lead back to a question."""

    def __init__(self, stretch: Sequence[StoredTurn], start: int) -> None:
        self._turns = [stored.turn for stored in stretch]
        self._start = start
        self._position_of = {turn.id: position for position, turn in enumerate(self._turns)}
        self._inferred = [stored.inferred or Inferred(Role.OTHER) for stored in stretch[:start]]
        self._burst_sizes: dict[int, int] = {}
        recent = stretch[max(start - REACH, 0) :]
        self._previous_piece = {
            later.message.id: self._position_of[earlier.message.id]
            for burst in bursts([StoredMessage(t.seq, t.turn.act, t.message) for t in recent])
            for earlier, later in pairwise(burst)
        }

    def results(self) -> list[Inferred]:
        return self._inferred[self._start :]

    def replies_out_of_reach(self, position: int) -> bool:
        reply_to = self._turns[position].reply_to
        return (
            reply_to is not None and position - self._position_of.get(reply_to, -REACH - 1) > REACH
        )

    def add(self, position: int, distance: int, role: Role, answer_percent: int) -> None:
        turn = self._turns[position]
        parent = position - distance
        previous = self._previous_piece.get(turn.id)
        if previous is None and distance and self._goes_on(parent, position, role):
            previous = parent
        burst_id = None
        if previous is not None:
            burst_id = self._inferred[previous].burst_id or self._turns[previous].id
            self._burst_sizes[burst_id] = self._burst_sizes.get(burst_id, 1) + 1

        is_linked = distance and not turn.reply_to and role != Role.QUESTION
        linked_to = self._turns[parent].id if is_linked and self._is_in_exchange(parent) else None
        self._inferred.append(Inferred(role, linked_to, burst_id, answer_percent))

    def link_past_filler(self, position: int, distance: int) -> None:
        """Link an answer to another member's message, if its burst opens with a mere "oh, that"."""
        inferred = self._inferred[position]
        if not distance or inferred.linked_to or not inferred.burst_id:
            return
        first = self._position_of.get(inferred.burst_id)
        parent = position - distance
        if first is not None and not self._is_in_exchange(first) and self._is_in_exchange(parent):
            self._inferred[position] = inferred._replace(linked_to=self._turns[parent].id)

    def _goes_on(self, parent: int, position: int, role: Role) -> bool:
        """Whether a message adds to its author's last, though each could stand alone."""
        earlier, turn = self._turns[parent], self._turns[position]
        if earlier.author_id != turn.author_id or turn.reply_to or role in _RESPONSES:
            return False
        if max(len(earlier.text), len(turn.text)) > LONG_MESSAGE_CHARACTERS:
            return False
        if time_of(turn.id) - time_of(earlier.id) > LONGEST_PAUSE_SECONDS:
            return False
        earlier_role, _, burst_id, _ = self._inferred[parent]
        if self._burst_sizes.get(burst_id or 0, 1) >= MOST_PIECES or earlier_role in _RESPONSES:
            return False
        return not (role == earlier_role == Role.QUESTION)

    def _is_in_exchange(self, position: int) -> bool:
        """Whether a message asks, or may lead back to one that does."""
        for _ in range(_LONGEST_CHAIN):
            turn = self._turns[position]
            role, linked_to, burst_id, _ = self._inferred[position]
            if role in ASKING_ROLES or turn.act in ASKING:
                return True
            parent_id = turn.reply_to or linked_to or burst_id
            if parent_id is None:
                return False
            if parent_id not in self._position_of:
                return True
            position = self._position_of[parent_id]
        return False
