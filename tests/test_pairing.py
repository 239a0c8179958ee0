"""Which messages count as answers, whatever order they are stored in."""

import random
from dataclasses import replace

import pytest
from help_desk import ANSWER, THANKS
from test_archive import GUILD, HERE
from world import QUESTION, query

from s2v.records.answer import Trust
from s2v.records.ids import id_at
from s2v.records.message import Approval, Message, Part, Place

pytestmark = pytest.mark.both_stores

START = id_at(1_800_000_000)
THREAD = Place(GUILD, START + 1, HERE.id)
ASKER, HELPER, OTHER = 1, 2, 3
TICK = (Approval(ASKER, "tick"),)


def said(number, author, text, reply_to=None, place=HERE, **options):
    reply_to = reply_to and START + reply_to
    return Message(START + number, place, author, "", text, 0, reply_to=reply_to, **options)


ASKED, REPLIED = said(1, ASKER, QUESTION), said(2, HELPER, ANSWER, 1)
TITLE = said(1, ASKER, "비밀번호 분실", place=THREAD, part=Part.TITLE)
IN_THREAD = said(2, HELPER, ANSWER, place=THREAD)
CONVERSATIONS = {
    "a plain reply": ([ASKED, REPLIED], {(2, 1): Trust.LIKELY}),
    "thanked": ([ASKED, REPLIED, said(3, ASKER, THANKS, 2)], {(2, 1): Trust.THANKED}),
    "thanked with no link": (
        [ASKED, REPLIED, said(3, OTHER, "점심 맛있다"), said(4, ASKER, "thx!")],
        {(2, 1): Trust.THANKED},
    ),
    "thanked, but which of two": (
        [ASKED, REPLIED, said(3, OTHER, "재설치 해보세요", 1), said(4, ASKER, THANKS)],
        {(2, 1): Trust.LIKELY, (3, 1): Trust.LIKELY},
    ),
    "thanked by another": ([ASKED, REPLIED, said(3, OTHER, THANKS, 2)], {(2, 1): Trust.LIKELY}),
    "thanked in vain": (
        [ASKED, REPLIED, said(3, ASKER, "thanks but that didn't help", 2)],
        {(2, 1): Trust.REPLY},
    ),
    "no answer": ([ASKED, said(2, HELPER, "저도 몰라요", 1), said(3, ASKER, THANKS, 2)], {}),
    "no question": ([said(1, ASKER, "오늘 날씨 좋다"), REPLIED, said(3, ASKER, THANKS, 2)], {}),
    "after a question back": (
        [
            *(ASKED, said(2, HELPER, "어느 사이트요?", 1), said(3, ASKER, "게임 홈페이지요", 2)),
            *(said(4, HELPER, ANSWER, 3), said(5, ASKER, THANKS, 4)),
        ],
        {(4, 1): Trust.THANKED},
    ),
    "ticked": ([ASKED, replace(REPLIED, approvals=TICK)], {(2, 1): Trust.MARKED}),
    "ticked by its author": (
        [ASKED, replace(REPLIED, approvals=(Approval(HELPER, "tick"),))],
        {(2, 1): Trust.LIKELY},
    ),
    "a thread from a question": (
        [ASKED, IN_THREAD, said(3, ASKER, THANKS, place=THREAD)],
        {(2, 1): Trust.THANKED},
    ),
    "a thread that opens with one": (
        [said(2, ASKER, QUESTION, place=THREAD), said(3, HELPER, ANSWER, place=THREAD)],
        {(3, 2): Trust.LIKELY},
    ),
    "a post": (
        [
            TITLE,
            said(1, ASKER, "어제부터 이래요", place=THREAD),
            replace(IN_THREAD, approvals=TICK),
        ],
        {(2, 1): Trust.MARKED},
    ),
    "a solved post": (
        [replace(TITLE, approvals=(Approval(0, "solved", True),))],
        {(1, 1): Trust.SOLVED},
    ),
}


def pairs(config):
    sql = """
        SELECT a.message_id, q.message_id, trust FROM answers a JOIN questions q ON answer_id = a.id
    """
    return {(a - START, q - START): trust for a, q, trust in query(config, sql)}


async def keep(app, *messages):
    await app.writer.store(GUILD, [replace(each, read_at=app.freshness.now()) for each in messages])


@pytest.mark.parametrize("name", CONVERSATIONS)
async def test_pairs_do_not_depend_on_the_order_of_reading(app, config, name):
    messages, expected = CONVERSATIONS[name]
    shuffled = [random.Random(seed).sample(messages, len(messages)) for seed in range(6)]
    for order in [messages, messages[::-1], *shuffled]:
        # A post's title and body are read together. A title that came later would be a rename.
        for id in dict.fromkeys(message.id for message in order):
            await keep(app, *(message for message in order if message.id == id))
        assert pairs(config) == expected
        await app.eraser.delete_guild(GUILD)
        assert pairs(config) == {}


async def test_trust_goes_with_what_it_rested_on(app, config):
    thanks = said(3, ASKER, THANKS, 2)
    await keep(app, ASKED, REPLIED, thanks)
    await keep(app, replace(thanks, text="아 아니네요"))
    assert pairs(config)[2, 1] < Trust.THANKED
    await keep(app, thanks)
    assert pairs(config) == {(2, 1): Trust.THANKED}
    await app.eraser.delete([thanks.id])
    assert pairs(config) == {(2, 1): Trust.LIKELY}
    await keep(app, replace(ASKED, text="오늘 날씨 좋다"))
    assert pairs(config) == {}
