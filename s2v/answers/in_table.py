"""Answer from a table of questions and answers, as the bot would from a server's."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from s2v.answers.decision import CANDIDATES, LEAST_SCORE, Candidate, decide
from s2v.models.sentence2vec import Sentence2Vec
from s2v.progress import tracked_slices
from s2v.search import pipeline
from s2v.search.score_scale import ScaledQuery, scale_for

_QUESTIONS_AT_ONCE = 1024


class TableAnswer(NamedTuple):
    """The answer to offer, with the table's question that it is for."""

    answer: str
    question: str
    score: float


class SearchableTable(pipeline.Searchable[Candidate, TableAnswer]):
    """Scores every question in the table. Rows with the very same answer share it."""

    def __init__(
        self, model: Sentence2Vec, text: str, pairs: Sequence[tuple[str, str]], *, is_post: bool
    ) -> None:
        self._model = model
        self._text = text
        self._is_post = is_post
        distinct = list(dict.fromkeys(pairs))
        self._questions = [question for question, _ in distinct]
        self._answers = [answer for _, answer in distinct]

    async def retrieve(self, access_channel_ids: frozenset[int]) -> list[Candidate]:
        vectors = np.empty((len(self._questions), self._model.dimensions), np.float32)
        for rows in tracked_slices(len(vectors), _QUESTIONS_AT_ONCE, "Encoding"):
            vectors[rows] = await asyncio.to_thread(self._model.encode, self._questions[rows])
        cosine_power = scale_for(self._model).power_for(self._text)
        scores = ScaledQuery(self._model.get_vector(self._text), cosine_power).scores(vectors)
        answer_ids = {answer: row for row, answer in enumerate(self._answers)}
        return [
            Candidate(
                answer_id=answer_ids[self._answers[row]],
                question=self._questions[row],
                score=float(scores[row]),
                question_vector=vectors[row],
                cosine_power=cosine_power,
                answer=self._answers[row],
            )
            for row in np.argsort(-scores, kind="stable")[:CANDIDATES].tolist()
            if scores[row] >= LEAST_SCORE
        ]

    async def rank(self, candidates: Sequence[Candidate]) -> list[TableAnswer]:
        chosen = decide(self._text, candidates, is_post=self._is_post)
        return [TableAnswer(best.answer, best.question, best.score) for best in chosen[:1]]
