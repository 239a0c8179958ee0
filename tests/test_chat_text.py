"""Shorthand and long messages. All sentences here are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_archive import GUILD, found, message

from s2v.records.search import MIN_SCORE
from s2v.text.folding import fold
from s2v.text.passages import passages
from s2v.text.shorthand import spell_out

LOGS = {
    "stamped": "[14:02:{n:02}] [Server thread/ERROR]: Could not pass event to plugin {n}\n",
    "traceback": '  File "/srv/app/db.py", line {n}, in run\n    rows = cursor.execute(sql, {n})\n',
    "wordy": "Reading package lists... Done\nGet:{n} file:/mirror libfoo{n} 2.{n}-1 [{n} kB]\n",
    "korean": "2024-03-09 14:02:{n:02} 작업 {n} 실행에 실패했습니다\n",
    "one line": '{{"id": {n}, "status": 500, "path": "/v1/items/{n}"}}, ',
}
LAYOUTS = ["{q}\n```\n{log}```", "{q}\n{log}", "{log}\n{q}", "{log}\n{q}\n{log}", "{q} {log}"]
ASKED = [
    ("비밀번호를 바꿨는데 로그인이 안 돼요", "비밀번호 바꾸고 로그인 안됨"),
    ("why does my backup fail every night", "my nightly backup keeps failing"),
]


def pasted(question, kind="stamped", layout=LAYOUTS[1]):
    log = "".join(LOGS[kind].format(n=n) for n in range(100))
    return layout.format(q=question, log=log[: 3900 // layout.count("{log}")])


@pytest.mark.parametrize(
    ("typed", "standard"),
    [
        ("비번을 까먹엇어ㅠㅠ", "비밀번호를 까먹었어"),
        ("겜이 넘 재밋어용ㅋㅋ", "게임이 너무 재미있어요"),
        ("업뎃했는뎅 어케함?", "업데이트했는데 어떻게 해?"),
        ("ㅎㅇ ㅊㅋㅊㅋ", "안녕 축하해"),
        ("idk my pw lol, thx.", "i don't know my password , thanks."),
    ],
)
def test_shorthand_is_spelled_out(typed, standard):
    assert spell_out(fold(typed)) == standard


@pytest.mark.parametrize(
    "text",
    [
        "ㅋㅋ",
        "돈을 낼 수 있어",
        "햇살이 비추는 내용",
        "섭섭한 컴백",
        "ls -u /u/pw msg.txt a.pic",
        "lol",
    ],
)
def test_what_only_looks_like_shorthand_is_left_alone(text):
    assert spell_out(text) == text


@pytest.mark.parametrize(
    ("slang", "standard"),
    [
        ("비번 까먹음 어케함", "비밀번호를 까먹었는데 어떻게 해요?"),
        ("섭 언제 열림?", "서버는 언제 열리나요"),
        ("cant change my pw", "I can't change my password"),
    ],
)
def test_slang_finds_its_standard_form(model, slang, standard):
    assert model.similarity(slang, standard) >= 0.6


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("kind", LOGS)
def test_a_message_is_found_by_its_question_and_not_by_its_log_alone(model, kind, layout):
    for (question, reworded), (other, _) in zip(ASKED, reversed(ASKED), strict=True):
        long = pasted(question, kind, layout)
        assert model.similarity(question, long) > 0.6
        assert model.similarity(reworded, long) >= MIN_SCORE
        assert model.similarity(pasted(other, kind, layout), long) < 0.6


def test_a_long_message_is_still_found_by_its_log(model):
    assert model.similarity(pasted(ASKED[0][0]), pasted("")) >= MIN_SCORE


def test_a_question_at_the_end_of_a_long_story_is_found(model):
    story = "We drove along the coast all day and stopped to eat in a small town. " * 55
    long = f"{story}Anyway, why does my backup fail every night?"
    assert model.similarity("my nightly backup keeps failing", long) >= MIN_SCORE


async def test_the_archive_finds_a_long_message_by_its_question(app):
    (question, reworded), (other, _) = ASKED
    await app.writer.store(GUILD, [message(app, 1, pasted(question))])
    await app.writer.store(GUILD, [message(app, 2, pasted(other))])
    assert await found(app, reworded) == [1]


def test_messages_share_a_stored_vector_only_if_they_would_get_the_same_one(light):
    lines = ["my backup fails", *(f"step {n} of the job ran well" for n in range(60))]
    apart, together = "\n".join(lines), " ".join(lines)
    assert fold(apart) == fold(together)
    assert passages(apart) != passages(together)
    assert len(set(map(light.encoder.identity, [apart, together, apart.upper()]))) == 2


@given(st.lists(st.sampled_from(["```", "\n", " ", "왜?", "a. ", "1:2 ", "😀", "x" * 70, "ㅋㅋ"])))
def test_every_passage_has_something_to_match(pieces):
    text = "".join(pieces) * 10
    found = passages(text)
    assert all(fold(passage.folded) and passage.weight > 0 for passage in found)
    assert [passage.folded for passage in found[:1]] == [fold(text)] * bool(fold(text))
