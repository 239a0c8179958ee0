"""Group messages that say the same thing, without comparing every pair.

Two texts are alike if their letters are, through any disguise, or if the model says so. Each
text is linked to a few likely neighbours. A group then spreads over those links from its leader,
the most repeated text, and takes in only what is like the leader, so that it can't drift.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from s2v.isolation import isolated
from s2v.models.sentence2vec import Sentence2Vec
from s2v.progress import tracked
from s2v.search.letter_grams import Grams, grams_of_each, overlap
from s2v.search.meanings import Meanings, meanings_of
from s2v.search.neighbours import NeighbourGraph
from s2v.search.score_scale import ScoreScale, scale_for, signed_power
from s2v.text.disguises import LINK, skeleton, visible

MIN_SCORE = 0.7
_MIN_GRAMS = 10
"""In a shorter text, a few changed letters are a change of meaning."""


class Member(NamedTuple):
    """One message of a group."""

    position: int
    """Among the texts that were grouped."""
    score: float
    """Against the group's first member."""


@dataclass(frozen=True)
class Group:
    """Two or more messages that say the same thing."""

    members: list[Member]
    """Best first."""


@dataclass(frozen=True)
class _DistinctTexts:
    """The texts to group, numbered so that all the exact copies of one share a number."""

    positions: list[list[int]]
    """Where each one's copies are among all the texts."""
    grams: list[Grams]
    meanings: Meanings
    texts: list[str]
    scale: ScoreScale

    def cosine_power(self, leader: int) -> float:
        return isolated(self.scale.power_for, 1.0)(self.texts[leader])

    def scores(self, leader: int, others: Sequence[int]) -> list[float]:
        """Score others against a leader, by meaning or by letters, whichever is higher."""
        cosines = self.meanings.cosines(leader, others)
        by_meaning = signed_power(cosines, self.cosine_power(leader))
        by_letters = overlap(self.grams[leader], [self.grams[other] for other in others])
        scores: list[float] = np.maximum(by_meaning, by_letters).tolist()
        return scores


def find_groups(
    texts: Sequence[str],
    codes: Sequence[bytes | None] | None,
    model: Sentence2Vec,
    min_score: float,
) -> list[Group]:
    """Return the groups of two or more, largest first.

    `codes` are those of the texts' vectors, if they are stored. Without them, texts are encoded.
    """
    distinct = _distinct_texts(texts, codes, model)
    if not distinct.positions:
        return []
    least_power = min(distinct.scale.korean_power, distinct.scale.english_power)
    min_cosine = min_score ** (1 / least_power)
    meanings = distinct.meanings
    graph = NeighbourGraph(
        distinct.grams, meanings.codes, meanings.has_vector, meanings.differing_bits_at(min_cosine)
    )

    # The most repeated texts lead, and among those the best linked: lexsort reads keys backwards.
    copy_counts = np.array([len(positions) for positions in distinct.positions])
    leaders = np.lexsort([-graph.neighbour_counts(), -copy_counts])
    is_alone = (copy_counts == 1) & (graph.neighbour_counts() == 0)
    is_ungrouped = ~is_alone
    groups = []
    for leader in tracked(leaders.tolist(), "Grouping"):
        if not is_ungrouped[leader]:
            continue
        scores = _spread_from(leader, distinct, graph, is_ungrouped, min_score)
        members: list[Member] = []
        for number, score in scores.items():
            for position in distinct.positions[number]:
                members.append(Member(position, score))
        if len(members) > 1:
            is_ungrouped[list(scores)] = False
            groups.append(Group(sorted(members, key=lambda member: -member.score)))
    return sorted(groups, key=lambda group: (-len(group.members), group.members[0].position))


def _distinct_texts(
    texts: Sequence[str], codes: Sequence[bytes | None] | None, model: Sentence2Vec
) -> _DistinctTexts:
    """Gather the texts that have the same letters or, lacking any, the same links."""
    skeleton_or_nothing = isolated(skeleton, "")
    skeletons = [skeleton_or_nothing(text) for text in tracked(texts, "Reading letters")]
    positions_by_content: dict[str, list[int]] = defaultdict(list)
    for position, text in enumerate(texts):
        if content := skeletons[position] or _links_in(text):
            positions_by_content[content].append(position)
    firsts = [positions[0] for positions in positions_by_content.values()]

    first_texts = [texts[first] for first in firsts]
    first_codes = None if codes is None else [codes[first] for first in firsts]
    grams = grams_of_each([skeletons[first] for first in firsts])
    return _DistinctTexts(
        positions=list(positions_by_content.values()),
        grams=[each if len(each) >= _MIN_GRAMS else each[:0] for each in grams],
        meanings=meanings_of(first_texts, first_codes, model),
        texts=first_texts,
        scale=scale_for(model),
    )


def _links_in(text: str) -> str:
    return " ".join(link[0] for link in LINK.finditer(visible(text)))


def _spread_from(
    leader: int,
    distinct: _DistinctTexts,
    graph: NeighbourGraph,
    is_ungrouped: NDArray[np.bool_],
    min_score: float,
) -> dict[int, float]:
    """Return the texts like the leader that its links lead to, breadth first, with their scores."""
    scores = {leader: 1.0}
    tried = {leader}
    frontier = [leader]
    while frontier:
        reached: set[int] = set()
        for number in frontier:
            neighbours = graph.neighbours_of(number)
            reached.update(neighbours[is_ungrouped[neighbours]].tolist())
        untried = sorted(reached - tried)
        if not untried:
            break
        tried.update(untried)
        frontier = []
        for number, score in zip(untried, distinct.scores(leader, untried), strict=True):
            if score >= min_score:
                scores[number] = score
                frontier.append(number)
    return scores
