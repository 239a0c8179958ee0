"""`/s2v report`: what is asked most, what has no answer, and how suggestions were received."""

import asyncio
import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

import discord

from s2v.answers.finding import AnswerFinder
from s2v.answers.question_terms import terms_of
from s2v.answers.topics import MAX_QUESTIONS, QuestionTopics, Topic
from s2v.isolation import isolated
from s2v.records.answer import State
from s2v.records.message import Message
from s2v.records.post import QuotingLine
from s2v.records.search import Answered
from s2v.search import pipeline
from s2v.store.tables.answers import Answers
from s2v.store.tables.places import Places
from s2v.store.tables.suggestions import Suggestions
from s2v_cogs import clock
from s2v_cogs.access.search_access import AccessProver
from s2v_cogs.answers import report_chart
from s2v_cogs.ingest.recheck import Rechecker
from s2v_cogs.posts.match_lines import jump_link
from s2v_cogs.posts.quotes import Quotes
from s2v_cogs.ui.excerpts import excerpt, hide_spoilers
from s2v_cogs.ui.rate_limits import Reporting
from s2v_cogs.ui.reply import Reply

_TOPICS_LISTED = 5
_TOPICS_RECHECKED = 4 * _TOPICS_LISTED
_TOPICS_CONSIDERED = 40 * _TOPICS_LISTED
_QUESTION_CHARACTERS = 150
_LEVELS_OF_SUGGESTIONS = {"solved": Answered.TRUSTED, "posted": Answered.REPLIED}

_says_something = isolated(lambda text: bool(terms_of(text).content), False)


@dataclass(frozen=True)
class _Period:
    """What was asked and suggested in the last days, where the report's readers may read."""

    questions: list[Message]
    topics: list[Topic]
    answered: dict[int, Answered]
    """By message id, for the questions that have a reply or an answer."""
    suggestion_states: Counter[State]

    @property
    def repeated(self) -> list[Topic]:
        return [topic for topic in self.topics if len(topic) > 1]

    @property
    def unanswered(self) -> list[Topic]:
        return [
            topic
            for topic in self.topics
            if not any(question.message.id in self.answered for question in topic)
        ]


@dataclass(frozen=True)
class QuestionReport:
    """Sums up a server's questions for its moderators."""

    places: Places
    answers: Answers
    suggestions: Suggestions
    topics: QuestionTopics
    finder: AnswerFinder
    prover: AccessProver
    rechecker: Rechecker
    quotes: Quotes
    reporting: Reporting

    async def show(self, reply: Reply, days: int) -> None:
        now = clock.now()
        with self.reporting.alone(reply.guild.id):
            period = await self._read(reply, since=now - timedelta(days=days).total_seconds())
            repeated = await self._worth_listing(period.repeated)
            unanswered = await self._without_known_answer(
                reply, await self._worth_listing(period.unanswered)
            )
            chart = await asyncio.to_thread(
                report_chart.draw, period.questions, period.answered, now, days
            )

        lines = _totals(reply, period, days)
        lines += _section(reply, "report_repeated", repeated[:_TOPICS_LISTED])
        lines += _section(reply, "report_unanswered", unanswered[:_TOPICS_LISTED])
        notes = []
        if len(period.questions) >= MAX_QUESTIONS:
            notes.append(reply.say("note_latest", count=MAX_QUESTIONS))
        file = None
        if _can_attach(reply):
            file = discord.File(io.BytesIO(chart), "s2v-report.png")
        else:
            notes.append(reply.say("note_no_chart"))
        await self.quotes.post(reply, "report", lines, " ".join(notes), None, file)

    async def _read(self, reply: Reply, since: float) -> _Period:
        guild_id = reply.guild.id
        stored_places = await self.places.of_guild(guild_id)
        access = await self.prover.for_audience(reply.audience)
        readable = await access.check_all()
        places = [place for place in stored_places if place.access_channel_id in readable]
        topics = await self.topics.of(places, since)
        questions = [question for topic in topics for question in topic]

        piece_ids = [piece.id for question in questions for piece in question.pieces]
        levels = await self.answers.levels_by_id(piece_ids, readable)
        states = Counter[State]()
        for access_channel_id, asked_id, state in await self.suggestions.since(guild_id, since):
            if access_channel_id not in readable:
                continue
            states[state] += 1
            if asked_id and state in _LEVELS_OF_SUGGESTIONS:
                levels[asked_id] = max(levels.get(asked_id, 0), _LEVELS_OF_SUGGESTIONS[state])
        answered = {
            question.message.id: Answered(level)
            for question in questions
            if (level := max(levels.get(piece.id, 0) for piece in question.pieces))
        }
        return _Period([each.message for each in questions], topics, answered, states)

    async def _without_known_answer(self, reply: Reply, topics: Sequence[Topic]) -> list[Topic]:
        """Leave out what staff, a notice or an earlier exchange has answered."""
        access = await self.prover.for_audience(reply.audience)
        left = []
        for topic in topics:
            parts = [piece.text for piece in topic[0].pieces]
            known = await self.finder.to_suggest(reply.guild.id, parts, is_post=True)
            if not (await pipeline.search(known, access)).hits:
                left.append(topic)
        return left

    async def _worth_listing(self, topics: Sequence[Topic]) -> list[Topic]:
        """Return the first few topics whose question says something, and is still on Discord."""
        considered = topics[:_TOPICS_CONSIDERED]
        meaningful = await asyncio.to_thread(
            lambda: [topic for topic in considered if _says_something(topic[0].text)]
        )
        first = meaningful[:_TOPICS_RECHECKED]
        unchanged = set(await self.rechecker.unchanged([p for t in first for p in t[0].pieces]))
        return [topic for topic in first if unchanged.issuperset(topic[0].pieces)]


def _totals(reply: Reply, period: _Period, days: int) -> list[QuotingLine]:
    levels = Counter(period.answered.get(each.id, Answered.NO) for each in period.questions)
    questions = reply.say(
        "report_questions",
        days=days,
        answered=levels[Answered.TRUSTED],
        replied=levels[Answered.REPLIED],
        open=levels[Answered.NO],
    )
    states = period.suggestion_states
    suggestions = reply.say(
        "report_suggestions",
        solved=states["solved"],
        rejected=states["rejected"],
        posted=states["posted"],
        pending=states["pending"],
        dismissed=states["dismissed"],
    )
    return [QuotingLine.of(None, questions), QuotingLine.of(None, suggestions)]


def _section(reply: Reply, heading_key: str, topics: Sequence[Topic]) -> list[QuotingLine]:
    heading = reply.say(heading_key)
    if not topics:
        heading += f" {reply.say('none')}"
    lines = [QuotingLine.of(None, heading)]
    for topic in topics:
        question = topic[0]
        quoted = excerpt(
            " ".join(hide_spoilers(piece.text) for piece in question.pieces),
            reply.guild,
            _QUESTION_CHARACTERS,
        )
        link = jump_link(question.message, reply.language)
        lines.append(QuotingLine(question.pieces, f"`×{len(topic)}` {quoted}{link}"))
    return lines


def _can_attach(reply: Reply) -> bool:
    if isinstance(reply.origin, discord.Interaction):
        return True
    return reply.origin.bot_permissions.attach_files
