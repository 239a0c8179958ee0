"""Write out a page of results: what the query was taken for, each match, and its answer."""

from collections.abc import Callable, Sequence

import discord

from s2v.records.post import QuotingLine
from s2v.records.search import Match
from s2v.search.keywords.highlights import Highlight, highlights, phrase_highlights
from s2v.search.ranking import repeat_key
from s2v.search.readings import Wording
from s2v_cogs.posts.match_lines import MatchLines
from s2v_cogs.search.pages import Page
from s2v_cogs.ui.excerpts import DESCRIPTION_LIMIT, SPOILER, excerpt, hide_spoilers, length
from s2v_cogs.ui.language import say

_SEPARATOR_UNITS = len("\n\n")
_REREADING_LIMIT = 80
_ANSWER_SHARE = 0.45
"""Of a result's room, if there is too little for both it and its answer."""


def page_lines(page: Page, guild: discord.Guild, language: str) -> list[QuotingLine]:
    """Return the lines of a page that has matches, within an embed's limit."""
    writer = MatchLines(guild, language)
    lines = _rereadings(page, guild, language)
    listed_ids = {source.id for match in page.matches for source in match.sources}
    for number, match in enumerate(page.matches):
        used = sum(length(line.text) + _SEPARATOR_UNITS for line in lines)
        room = (DESCRIPTION_LIMIT - used) // (len(page.matches) - number) - _SEPARATOR_UNITS
        label = f"{match.score:.0%}"
        answer = None
        if answered := page.answers.get(match):
            label += f" · {say(language, f'answered_{answered.level:d}')}"
            offer = answered.offer
            is_listed = all(piece.id in listed_ids for piece in offer.answer_pieces)
            answer = writer.answer(match, offer, int(room * _ANSWER_SHARE), is_listed=is_listed)
        answer_room = length(answer.text) + _SEPARATOR_UNITS if answer else 0
        highlighter = _highlighter(page, match)
        line = writer.match(match, label, room - answer_room, highlighter)
        if not answer:
            lines.append(line)
        elif length(line.text) + answer_room <= room:
            lines += [line, answer]
        else:  # both don't fit, so the match gets all the room
            lines.append(writer.match(match, label, room, highlighter))
    return lines


def _rereadings(page: Page, guild: discord.Guild, language: str) -> list[QuotingLine]:
    """Say what else was searched for. That word may come from a match, so it goes with one."""
    first_matches: dict[int, Match] = {}
    for match in page.matches:
        if match.reading:
            first_matches.setdefault(match.reading, match)
    if not first_matches:
        return []
    limit = _REREADING_LIMIT // len(first_matches)
    texts = [
        excerpt(_unspoiled(page.wordings[number], match), guild, limit)
        for number, match in first_matches.items()
    ]
    sources = [source for match in first_matches.values() for source in match.sources]
    return [QuotingLine(sources, say(language, "also_searched", text=", ".join(texts)))]


def _unspoiled(wording: Wording, match: Match) -> str:
    """Return a reading's text, unless a word of it may be from inside a match's spoiler."""
    whole = " ".join(source.text for source in match.sources)
    unhidden = " ".join(hide_spoilers(source.text) for source in match.sources)
    held, shown = (
        {mark.word for mark in highlights(wording.keywords, text)} for text in (whole, unhidden)
    )
    return wording.text if held <= shown else SPOILER


def _highlighter(page: Page, match: Match) -> Callable[[str], Sequence[Highlight]]:
    wording = page.wordings[match.reading]
    is_whole_query = repeat_key(match.message.text) == repeat_key(wording.text)
    if is_whole_query and not match.segment and len(wording.keywords.words) > 1:
        return lambda line: ()  # all of it matches, so no part stands out
    return lambda line: (
        phrase_highlights(wording.phrases, line) + highlights(wording.keywords, line)
    )
